"""Read the current state of the notes in FHIR R4 JSON. Nothing is fetched."""

from sifted.io.readers.fhir.files import FhirFile, fhir_file
from sifted.io.readers.fhir.table import FhirTable

__all__ = ["FhirFile", "FhirTable", "fhir_file"]
