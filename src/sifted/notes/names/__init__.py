"""Find names in a sentence, in any of the forms and orders that notes use."""
