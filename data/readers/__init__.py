"""Reading exports and sheets as people save them."""
