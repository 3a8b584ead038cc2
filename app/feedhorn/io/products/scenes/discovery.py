"""Finds the products among a request's files. Each reader says which files are its own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, UnsupportedFormat
from feedhorn.io.products.scenes import dimap, jaxa, matlab, nisar, polsarpro, rasters, safe, uavsar
from feedhorn.io.products.scenes.product import (
    Likelihood,
    Product,
    SceneRequest,
    base_name,
    folder_of,
    without_suffix,
)
from feedhorn.io.products.scenes.selection import BOTH_MATRICES
from feedhorn.io.sources.archive import open_archive
from feedhorn.io.sources.files import File, kind_of
from feedhorn.io.sources.tarball import open_tarball
from feedhorn.scenes.stored import StoredScene

BY_NAME = (safe.find, dimap.find, jaxa.find, polsarpro.find, uavsar.find)
BY_CONTENT = (rasters.find, matlab.find, nisar.find)
ARCHIVES = ("zip", "gzip", "tar")
MAX_NESTING = 2
RAW = (".bin", ".img", ".grd", ".mlc", ".slc")  # raw files, whose first bytes can look like any signature
FORM_FOLDER = re.compile(r"(^|/)([TC][2346]|S2)$", re.IGNORECASE)
FORMS = ("t3", "c3", "s2", "c2")  # in the order of preference
ACCEPTED = (
    "Send a GeoTIFF, ENVI, .npy, .mat or NISAR file; or, zipped or as parts, a file for each channel or date, "
    "a PolSARpro folder, a SNAP .dim with its .data, or UAVSAR files with their .ann."
)


def find_products(files: Sequence[File]) -> list[Product]:
    # A Mac adds a `._NAME` file of attributes for each real one.
    files = [file for file in files if not base_name(file.name).startswith("._")]
    is_one_container = len(files) == 1 and kind_of(files[0]) and not safe.find(files)
    products: list[Product] = []
    for find in BY_CONTENT if is_one_container else (*BY_NAME, *BY_CONTENT):
        products += (found := find(files))
        claimed = {id(file) for product in found for file in product.files}
        files = [file for file in files if id(file) not in claimed]
    return _with_forms_joined(products)


def likeliest(products: Sequence[Product]) -> list[Product]:
    """Return the products most likely to be scenes, dropping what only lies beside them, such as labels or masks."""
    if len(products) < 2:
        return list(products)
    likelihoods = [likelihood_of(product) for product in products]
    best = max(likelihoods)
    return [product for product, likelihood in zip(products, likelihoods, strict=True) if likelihood == best]


def likelihood_of(product: Product) -> Likelihood:
    try:
        return product.likelihood()
    except BadInput:  # a damaged date must be reported, and not be left out of its stack
        return Likelihood.CERTAIN


def unpack(files: Sequence[File], workspace: Workspace, closing: ExitStack, nesting: int = 0) -> list[File]:
    """Replace each archive by its members. If there are other files, the archive's name becomes their folder."""
    unpacked: list[File] = []
    for file in files:
        kind = None if len(files) > 1 and file.name.lower().endswith(RAW) else kind_of(file)
        if kind not in ARCHIVES or (nesting == MAX_NESTING and len(files) > 1):
            unpacked.append(file)
            continue
        if nesting == MAX_NESTING:
            raise UnsupportedFormat(f"{file.name} is an archive inside {nesting} others. Send the innermost one.")
        folder = without_suffix(file.name).removesuffix(".tar") + "/" if len(files) > 1 else ""
        if kind == "zip":
            members = closing.enter_context(open_archive(file, workspace, folder))
        else:
            members = open_tarball(file, workspace, folder)
        unpacked += unpack(members, workspace, closing, nesting + 1)
    return unpacked


def nothing_found(files: Sequence[File]) -> BadInput:
    if not any(file.size for file in files):
        return BadInput(f"The input is empty. {ACCEPTED}")
    if any(b"<Dimap_Document" in file.head() for file in files):
        return BadInput(dimap.NO_BANDS)
    kinds = [(file, kind_of(file)) for file in files[:5]]
    found = ", ".join(f"{file.name} ({f'a {kind} file' if kind else 'unknown format'})" for file, kind in kinds)
    return UnsupportedFormat(f"Found no SAR scene in {found}. {ACCEPTED}")


def _with_forms_joined(products: Sequence[Product]) -> list[Product]:
    """Join the forms of one scene, such as PolSARpro's sibling T3, C3 and C2 folders, into one product."""
    by_home: defaultdict[object, list[Product]] = defaultdict(list)
    for number, product in enumerate(products):
        folder = folder_of(product.files[0].name)
        by_home[FORM_FOLDER.sub("", folder) if product.form else number].append(product)
    joined = []
    for forms in by_home.values():
        if len({product.form for product in forms}) < max(len(forms), 2):
            joined += forms
            continue

        def open_(request: SceneRequest, workspace: Workspace, forms: list[Product] = forms) -> list[StoredScene]:
            return _choose_form(forms, request).open(request, workspace)

        files = [file for product in forms for file in product.files]
        joined.append(replace(forms[0], name=FORM_FOLDER.sub("", forms[0].name), files=files, open=open_))
    return joined


def _choose_form(products: Sequence[Product], request: SceneRequest) -> Product:
    by_form = {product.form: product for product in products}
    if request.matrix not in by_form and {"t3", "c3"} <= by_form.keys():
        raise BadInput(BOTH_MATRICES)
    return next((by_form[form] for form in (request.matrix, *FORMS) if form in by_form), products[0])
