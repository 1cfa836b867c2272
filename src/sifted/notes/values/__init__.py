"""The values of measurements and the doses of drugs."""
