"""The database of one consultation: a module of functions for each kind of record."""
