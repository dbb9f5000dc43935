"""Options that several commands share."""

from argparse import ArgumentParser, Namespace

from sst.settings import Data, parse

DATA_OPTIONS = {"encoding": "of the dataset (UTF-8)", "text_column": "(text)", "label_column": "(label)"}


def add_data_options(parser: ArgumentParser) -> None:
    for name, summary in DATA_OPTIONS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="NAME", help=f"a sweep's data.{name} {summary}")


def data_settings(options: Namespace) -> Data:
    return parse(Data, {name: value for name in DATA_OPTIONS if (value := getattr(options, name))})
