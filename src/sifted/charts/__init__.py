"""What changed from one of a patient's notes to the next."""
