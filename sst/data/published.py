"""The papers' corpora, at pinned commits of their authors' repositories."""

import hashlib
from http.client import HTTPException
from pathlib import Path

from sst import files
from sst.data.corpus import BUILD_RECORD, DEMO
from sst.errors import UserError

HOST = "https://raw.githubusercontent.com"
LI = f"{HOST}/lijuncen/Sentiment-and-Style-Transfer/14a48fa3f49a5d0020083830901037a4640deab4/data"
MUKHERJEE = f"{HOST}/souro/polarity-denoising-sentiment-transfer/616f2ec16d9057079817520af3a81d85c30a88d1/data"
ADDRESSES = {"yelp": f"{LI}/yelp", "amazon": f"{LI}/amazon", "amazon-polarity": MUKHERJEE}
AUTHORS = {"yelp": "Li et al. 2018", "amazon": "Li et al. 2018", "amazon-polarity": "Mukherjee et al. 2022"}

# Each file's git blob id
CORPORA = {
    "yelp": {
        "reference.0": "401cf00e34277ccc37f2449e23e60d346b46f6e1",
        "reference.1": "7969ad0b5fbc22b8609fc8e0dd4bebf70fcb8976",
        "sentiment.dev.0": "6a3b1edc58b7af4ccf8f1ebb524ae11c4d683ce5",
        "sentiment.dev.1": "42b3eb75504547c985b3dcfecace0729ab272ace",
        "sentiment.test.0": "2644815d5cff0683587f8890337761642ae8ca2b",
        "sentiment.test.1": "248f90c61f8c20cb680bc507f587ad75b479c590",
        "sentiment.train.0": "e99b47df0b0ff84de07ea931769a2b5bb3325ac1",
        "sentiment.train.1": "3e8e85b9d6b0b50f26541674d280fbd7c88ee2f8",
    },
    "amazon": {
        "reference.0": "d3639e5331a673f746a6ffe9f0deccc1e95cc6bd",
        "reference.1": "7e0f0ab8a3bfdd2079fd7c14929723ec2d2964c7",
        "sentiment.dev.0": "eee39d0f988caf3a0ef4379c2cbed3bb229f3fb1",
        "sentiment.dev.1": "b380e60b982716ef8cec8ab3e6e233583c9fe8af",
        "sentiment.test.0": "22d0e2f75fd8702ced7f9bc423f6de1bfcd25318",
        "sentiment.test.1": "8719c4ddad7e30caddc64b8242e53eadee07c41d",
        "sentiment.train.0": "fb85465678d4d1a9c02ec2107813c77bf290ffc9",
        "sentiment.train.1": "716a1737620c68250f19c31ae80195561c55a24f",
    },
    "amazon-polarity": {
        "test/neg.en": "5752cb3f8b714da76d798beba5ca7c2af370698c",
        "test/pos.en": "6b1ca56902f3ca85e5ccc29880353997babb2d86",
        "test/translated_neg.de": "dab7d844febd310618125dacf4227cc9ceb9fb2c",
        "test/translated_pos.de": "4e0683e8950911a0413aa10488c98a4f20aa3121",
        "train/neg.en": "2fed68ed26c191eb476c5b6f11ed0372dd069710",
        "train/pos.en": "0d81be2e1244e41401d6a2981edc93011fd935ef",
        "train/translated_neg.de": "41426c41cc00e07852e1e87f817a091374da9d0f",
        "train/translated_pos.de": "41bb1880edf24b59c2511b1d34b1e59ed7bcdcf4",
        "valid/neg.en": "9f5f9aaead55b853c2f1c83e8510abf31a86b904",
        "valid/pos.en": "b507de6797cde3e2be5245f60b8647388e35eeeb",
        "valid/translated_neg.de": "ff35522be1fc5b7ae17ac86da9c08000c67dd697",
        "valid/translated_pos.de": "9c43f519724e0f0bce59d63fe1dac985737f2098",
    },
}


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def download(name: str, folder: Path, mirror: str | None = None) -> list[str]:
    """Fetch the files that `folder` lacks, and return their names. A folder with other data is left alone."""
    from urllib.request import urlopen  # slow to import, and most commands never get here

    missing = [file for file in CORPORA[name] if not (folder / file).exists()]
    if not missing or not all(_is_published(folder, name, file) for file in CORPORA[name] if file not in missing):
        return []
    for file in missing:
        url = f"{mirror.rstrip('/')}/{name}/{file}" if mirror else f"{ADDRESSES[name]}/{file}"
        try:
            with urlopen(url, timeout=60) as response:
                data = response.read()
        except (OSError, ValueError, HTTPException) as error:
            raise UserError(f"cannot download {url}: {error}; on a cluster, use a node with internet access") from error
        if blob_id(data) != CORPORA[name][file]:
            raise UserError(f"{url} does not match its pinned checksum, so it was not saved")
        with files.aside(folder / file) as partial:
            partial.write_bytes(data)
    return missing


def origin(folder: Path) -> str:
    """What a table's caption must say of a corpus's training set."""
    if folder == DEMO:
        return "synthetic"
    if folder.is_file():
        return ""
    if built := files.record_if_any(folder / BUILD_RECORD):
        return f"selected from reviews by {built['selector']}"
    if (name := folder.name) not in CORPORA:
        return ""
    published = all(_is_published(folder, name, file) for file in CORPORA[name] if "train" in file)
    return f"the set of {AUTHORS[name]}" if published else f"a stand-in: the files differ from those of {AUTHORS[name]}"


def _is_published(folder: Path, name: str, file: str) -> bool:
    return (folder / file).exists() and blob_id((folder / file).read_bytes()) == CORPORA[name][file]
