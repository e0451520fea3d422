"""The namespaces that need no PREFIX line, and the terms that the code refers to."""

OL = "urn:ontolens:vocabulary#"
OWN = "urn:ontolens:collection#"
IMAGES = "urn:ontolens:image/"
GEOMETRIES = "urn:ontolens:geometry/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
GEO = "http://www.opengis.net/ont/geosparql#"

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
    "geo": GEO,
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
HAS_GEOMETRY = f"<{GEO}hasGeometry>"
HAS_CENTROID = f"<{GEO}hasCentroid>"
AS_WKT = f"<{GEO}asWKT>"
WKT_LITERAL = f"<{GEO}wktLiteral>"

IMAGE = f"<{OL}Image>"
NAME = f"<{OL}name>"
FILE_PATH = f"<{OL}filePath>"
PIXEL_SIZE = f"<{OL}pixelSize>"
EASTING = f"<{OL}easting>"
NORTHING = f"<{OL}northing>"
LONGITUDE = f"<{OL}longitude>"
LATITUDE = f"<{OL}latitude>"
CRS = f"<{OL}crs>"
GROUND_RANGE = f"<{OL}range>"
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

GEOMETRY_PROPERTIES = {HAS_GEOMETRY: OBJECT_PROPERTY, HAS_CENTROID: OBJECT_PROPERTY, AS_WKT: DATATYPE_PROPERTY}
POSITION = (EASTING, NORTHING, LONGITUDE, LATITUDE, CRS, GROUND_RANGE)
SET_BY_ADD = (NAME, FILE_PATH, PIXEL_SIZE, *POSITION)
