"""The web app: pages, a JSON API and a SPARQL endpoint, all thin layers over `Collection`."""
