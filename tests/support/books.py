"""Small EPUBs for tests."""

import zipfile

CONTAINER = (
    '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
    '<rootfile full-path="OPS/book.opf"/></rootfiles></container>'
)
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636000000002000148afa4710000000049454e44ae426082"
)


def page(body):
    head = "<head><title>Not this</title><style>p {}</style></head>"
    return f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">{head}{body}</html>'


def write_epub(path, files, manifest, spine, metadata=""):
    """`files` are named from the package's folder."""
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf">'
        f'<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">{metadata}</metadata>'
        f"<manifest>{manifest}</manifest><spine>{spine}</spine></package>"
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", CONTAINER)
        archive.writestr("OPS/book.opf", package)
        for name, content in files.items():
            archive.writestr(name[1:] if name[0] == "/" else f"OPS/{name}", content)
    return path


def simple_epub(path, *bodies, others=None, metadata=""):
    """A page for each body, and no table of contents."""
    numbers = range(len(bodies))
    return write_epub(
        path,
        {f"{n}.xhtml": page(bodies[n]) for n in numbers} | (others or {}),
        "".join(f'<item id="p{n}" href="{n}.xhtml"/>' for n in numbers),
        "".join(f'<itemref idref="p{n}"/>' for n in numbers),
        metadata,
    )
