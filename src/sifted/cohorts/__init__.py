"""Find every document that has a finding, by what the note reader says of its mentions."""
