"""Looking through a collection: facets, pages of images, and all that is known of one."""
