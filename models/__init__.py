"""Embedding, clustering, labelling and mapping. Values in, values out."""
