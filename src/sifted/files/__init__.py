"""Every file that is read or written, apart from tables of vectors."""
