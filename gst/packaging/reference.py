#!/usr/bin/python3
"""Prints docs/reference/elements.md, made from a built plugin. Usage: reference.py BUILD_FOLDER"""

import os
import sys
from pathlib import Path
from typing import Any

import gi  # type: ignore[import]

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # type: ignore[import]  # noqa: E402

HEAD = """# Elements

This page is made by `gst/packaging/reference.py build > docs/reference/elements.md`.
Properties that come from GStreamer's own base classes are left out: `gst-inspect-1.0 NAME` has
them. A property marked *live* can change in mid-stream. Set the others before PAUSED.
"""
PLAIN_TYPES = {"gchararray": "text", "gboolean": "true or false", "GstStructure": "read-only"}


def is_ours(owner: Any, element: Any) -> bool:
    return bool(owner == element.__gtype__ or owner.name.startswith("Sv"))


def table(titles: list[str], rows: list[list[str]]) -> list[str]:
    rows = [titles, ["---"] * len(titles), *rows]
    return ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]


def property_row(element: Any, spec: Any) -> list[str]:
    value = element.get_property(spec.name)
    meaning = spec.blurb + (" (*live*)" if spec.flags & Gst.PARAM_MUTABLE_PLAYING else "")
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        choices = type(value).__enum_values__.values()
        values = "<br>".join(f"`{choice.value_nick}`: {choice.value_name}" for choice in choices)
        return [f"`{spec.name}`", values, f"`{value.value_nick}`", meaning]
    if hasattr(spec, "minimum"):
        values = f"{spec.minimum:.12g} to {spec.maximum:.12g}"
        return [f"`{spec.name}`", values, f"{value:.12g}", meaning]
    default = str(value).lower() if isinstance(value, (bool, str)) else ""
    return [f"`{spec.name}`", PLAIN_TYPES[spec.value_type.name], default, meaning]


def pad_row(template: Any) -> list[str]:
    caps = " ".join(template.static_caps.string.split())
    return [f"`{template.name_template}`", template.presence.value_nick, f"`{caps}`"]


def properties(element: Any) -> list[str]:
    specs = [spec for spec in element.list_properties() if is_ours(spec.owner_type, element)]
    rows = [property_row(element, spec) for spec in specs]
    return table(["Property", "Values", "Default", "Meaning"], rows) if rows else []


def extras(element: Any) -> list[str]:
    lines = []
    spec = element.find_property("stats")
    if spec and is_ours(spec.owner_type, element):
        stats = element.get_property("stats")
        names = [f"`{stats.nth_field_name(i)}`" for i in range(stats.n_fields())]
        lines += [f"`stats` has {', '.join(names)}.", ""]
    for name in GObject.signal_list_names(element.__gtype__):
        signal = GObject.signal_query(name, element.__gtype__)
        arguments = ", ".join(argument.name for argument in signal.param_types)
        lines += [f"Signal: `{signal.return_type.name} {name}({arguments})`.", ""]
    return lines


def describe(factory: Any, first_with: dict[str, str]) -> list[str]:
    name, element = factory.get_name(), factory.create(None)
    pads = sorted(pad_row(template) for template in factory.get_static_pad_templates())
    lines = [f"## {name}", "", factory.get_metadata("description") + ".", ""]
    lines += [*table(["Pad", "Presence", "Caps"], pads), ""]
    if own := properties(element):
        twin = first_with.setdefault("\n".join(own), name)
        lines += [*own, ""] if twin == name else [f"The properties of [{twin}](#{twin}).", ""]
    return lines + extras(element)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    os.environ.update(GST_PLUGIN_PATH=str(build / "gst"), GST_REGISTRY=str(build / "registry.bin"))
    Gst.init(None)
    factories = Gst.Registry.get().get_feature_list_by_plugin("securevoice")
    if not factories:
        sys.exit(f"There is no plugin in {build}. Build it first.")
    factories.sort(key=lambda factory: factory.get_name())
    index = [[f"[{f.get_name()}](#{f.get_name()})", f.get_metadata("long-name")] for f in factories]
    lines = [HEAD, *table(["Element", "What it is"], index), ""]
    first_with: dict[str, str] = {}
    for factory in factories:
        lines += describe(factory, first_with)
    print("\n".join(lines).rstrip())


if __name__ == "__main__":
    main()
