"""From a method to an Orange `Preprocess`: what it reads from a table, how it is fitted, and the cache of fits."""
