"""Tell whether two texts are copies, and name their difference if they are not."""
