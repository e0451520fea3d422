"""The vectors of the images in a trial: the stored ones, or new ones that are never stored."""

from collections.abc import Sequence

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.files import located
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord
from retrieval.index import Floats


def own_vectors(view: View, images: Sequence[ImageRecord]) -> Floats:
    """By the collection's descriptor. Outside images have negative ids."""
    is_outside = np.array([image.id < 0 for image in images])
    stored = view.reader.matrix([image.id for image in images if image.id > 0])
    if not is_outside.any():
        return stored
    vectors = np.empty((len(images), view.dimension))
    vectors[~is_outside] = stored
    name = view.reader.setting("descriptor")["name"]
    vectors[is_outside] = new_vectors(view, name, [image for image in images if image.id < 0])
    return vectors


def other_descriptors(view: View, given: str | Sequence[str] | None) -> list[str]:
    if not given:
        return []
    from ontolens.images.describing import descriptor_named

    if (own := view.reader.setting("descriptor")["name"]) == GIVEN_VECTORS:
        raise OntolensError("This collection holds its user's own vectors, so it has no images for --compare.")
    names = (each.strip() for text in ([given] if isinstance(given, str) else given) for each in text.split(","))
    return [descriptor_named(name).name for name in dict.fromkeys(names) if name not in ("", "auto", own)]


def new_vectors(view: View, name: str, images: Sequence[ImageRecord]) -> Floats:
    from ontolens.adding.identity import has_changed
    from ontolens.adding.pending import pending_in
    from ontolens.adding.recipes import job_for
    from ontolens.images.describing import check_length, descriptor_named

    descriptor, root, resolution = descriptor_named(name), view.reader.root, view.reader.setting("ground_resolution")
    if changed := [image.name for image in images if image.id > 0 and has_changed(root, image)]:
        raise OntolensError(f"Files have changed since they were added: {listed(changed)}. Run `ontolens add`.")
    jobs = [job_for(image, located(root, str(image.path)), descriptor, resolution) for image in images]
    with pending_in(view.cache) as pending:
        found = {job: vector.data for job in jobs if (vector := pending.vector(job))}
        for job, result in pending.describe(descriptor, [job for job in jobs if job not in found]):
            if isinstance(result, str):
                raise OntolensError(result)
            found[job] = result.data
        length = view.dimension if name == view.reader.setting("descriptor")["name"] else 0
        for job in jobs:
            length = length or len(found[job]) // 4
            check_length(descriptor, job.image, len(found[job]) // 4, length)
    return np.array([np.frombuffer(found[job], "<f4") for job in jobs], np.float64)
