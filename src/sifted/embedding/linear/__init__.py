"""The embedding methods in NumPy: from corpus statistics to weights and a matrix. No I/O."""
