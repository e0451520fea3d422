"""The namespaces that need no PREFIX line, and the terms that the code refers to."""

OL = "urn:ontolens:vocabulary#"
OWN = "urn:ontolens:collection#"
IMAGES = "urn:ontolens:image/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"

PREFIXES = {
    "ol": OL,
    "": OWN,
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "xsd": XSD,
    "skos": SKOS,
    "dcterms": "http://purl.org/dc/terms/",
    "dwc": "http://rs.tdwg.org/dwc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "geo": "http://www.opengis.net/ont/geosparql#",
}

TYPE = f"<{RDF}type>"
PROPERTY = f"<{RDF}Property>"
LABEL = f"<{RDFS}label>"
DOMAIN = f"<{RDFS}domain>"
RANGE = f"<{RDFS}range>"
SUBCLASS_OF = f"<{RDFS}subClassOf>"
SUBPROPERTY_OF = f"<{RDFS}subPropertyOf>"
CLASS = f"<{OWL}Class>"
NOTHING = f"<{OWL}Nothing>"
NAMED_INDIVIDUAL = f"<{OWL}NamedIndividual>"
SAME_AS = f"<{OWL}sameAs>"
THING = f"<{OWL}Thing>"
IMPORTS = f"<{OWL}imports>"
OBJECT_PROPERTY = f"<{OWL}ObjectProperty>"
DATATYPE_PROPERTY = f"<{OWL}DatatypeProperty>"
ANNOTATION_PROPERTY = f"<{OWL}AnnotationProperty>"
PREF_LABEL = f"<{SKOS}prefLabel>"
ALT_LABEL = f"<{SKOS}altLabel>"

IMAGE = f"<{OL}Image>"
NAME = f"<{OL}name>"
FILE_PATH = f"<{OL}filePath>"
PIXEL_SIZE = f"<{OL}pixelSize>"
SITE = f"<{OL}site>"
BOTTOM_TYPE = f"<{OL}bottomType>"
SITE_CLASS = f"<{OL}Site>"
TAXON = f"<{OL}taxon>"
SIMULATED = f"<{OL}simulated>"
MEASUREMENT = f"<{OL}measurement>"
METHOD = f"<{OL}method>"
ELO_SCORE = f"<{OL}eloScore>"
COMPLEXITY = f"<{OL}complexity>"
DISTANCE = f"<{OL}distance>"
INFERRED = f"<{OL}inferred>"

SIMULATED_MARK = "; simulated data"  # Ends the ol:method of a property that stands on simulated judgments or images.
SUGGESTED_MARK = "Suggested"  # Ends the name of the property that repeats accepted suggestions.

SET_BY_ADD = (NAME, FILE_PATH, PIXEL_SIZE)
