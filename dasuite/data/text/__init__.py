"""Text as a domain: character n-grams, and the embeddings of a pretrained encoder.

PyTorch is imported only when an encoder or a text is not yet in the cache.
"""
