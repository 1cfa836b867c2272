"""Keyword search: the analyser, what is indexed of each text, and the Tantivy files."""
