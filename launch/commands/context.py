"""What a command works on: its options, filled in with what the root remembers of the sweep."""

import sys
from argparse import Namespace
from functools import cached_property
from pathlib import Path

from launch import config, trial
from launch.inputs import Inputs, Resolved
from launch.root import Manifest, Root, manifest_name, settings_digest
from launch.runs import Run
from launch.site import Site, default_site, load_site
from launch.submitter import Submitter
from launch.sweep import load_sweep, selected
from sst.errors import UserError


class Context:
    def __init__(self, options: Namespace, sweep: str) -> None:
        self.options = options
        self.located = config.locate("sweep", sweep)
        self.sweep = load_sweep(self.located, options.set)
        self.root = Root(options.root)
        given = {
            "site": options.site and config.locate("site", options.site),
            "data": options.data and str(options.data.expanduser().resolve()),
            "project": options.project,
        }
        remembered = self.root.choices(self.sweep)
        if given["site"] not in (None, remembered.get("site")):
            remembered.pop("project", None)  # it belongs to the other site
        self.choices = {"data": str(Path("data").resolve())} | remembered | {k: v for k, v in given.items() if v}

    @cached_property
    def site(self) -> Site:
        if "site" not in self.choices:
            self.choices["site"] = default_site()
        return load_site(self.choices["site"], self.choices.get("project"))

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.root, Path(self.choices["data"]))

    @cached_property
    def datasets(self) -> set[str]:
        return {cell.dataset for cell in selected(self.sweep.cells, self.options.only)}

    @cached_property
    def resolved(self) -> Resolved:
        """The sweep as its file and its data are now."""
        return self.inputs.resolve(self.sweep, self.datasets)

    def submitted(self) -> Manifest | None:
        """The sweep as it was last submitted."""
        manifest = self.root.manifest(manifest_name(self.sweep) + trial.SUFFIX * self.options.trial)
        if manifest and manifest.settings != settings_digest(self.sweep):
            print(
                f"note: {self.located} has changed since it was submitted; this is about the submitted runs",
                file=sys.stderr,
            )
        return manifest

    def must_be_submitted(self) -> Manifest:
        if manifest := self.submitted():
            return manifest
        what = f"the trial of {self.sweep.title}" if self.options.trial else self.sweep.title
        raise UserError(f"{what} has not been submitted in {self.root.path}: check --root and --set")

    def chosen(self, manifest: Manifest) -> list[Run]:
        cells = selected([run.cell for run in manifest.runs], self.options.only)
        return [run for run in manifest.runs if run.cell in cells]

    def submitter(self) -> Submitter:
        site, resolved = self.site, self.resolved
        runs = self.chosen(resolved.manifest)
        if self.options.trial:
            site = trial.trial_site(site)
            resolved = trial.trial_of(self.root, resolved, runs, site)
            runs = resolved.manifest.runs
        return Submitter(self.root, site, self.inputs, resolved, runs)

    def remember(self) -> None:
        self.root.remember(self.sweep, self.choices)
        self.inputs.save()

    def command(self, name: str) -> list[str]:
        """A command line that means the same as this one from any folder and shell."""
        words = [sys.executable, "-m", "launch", name, self.located, "--root", str(self.root.path)]
        for option, values in (("--set", self.options.set), ("--only", self.options.only)):
            words += [word for value in values for word in (option, value)]
        return words + ["--trial"] * self.options.trial
