"""The schemas and the program must agree on configs, and no config may get anything worse than a message."""

import json
import random
import subprocess

import h5py
import pytest

from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, PROGRAM, ROOT, noise, radarchain, refusal, write_capture, write_json

EXAMPLES = sorted((ROOT / "config" / "examples").glob("*.json"))
ODDITIES = [None, True, -1, 0, 1, 2.5, 3, 64, 1e-300, 2**31, 2**53, 1e300, "", "hann", "0,4", [], [0], [[1, 2]], {}]


def schema_of(kind):
    return json.loads((ROOT / "config" / f"{kind}.schema.json").read_text())


def validator(kind):
    jsonschema = pytest.importorskip("jsonschema")  # `make deps` installs it
    jsonschema.Draft7Validator.check_schema(schema_of(kind))
    return jsonschema.Draft7Validator(schema_of(kind))


@pytest.mark.parametrize("kind", ["chain", "scene"])
def test_the_shipped_schema_is_current(kind):
    assert json.loads(radarchain("stages", "--schema", kind).stdout) == schema_of(kind), "run `make docs`"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_fit_their_schema(path):
    config = json.loads(path.read_text())
    validator("chain" if "stages" in config else "scene").validate(config)


SCENES = [path for path in EXAMPLES if "stages" not in json.loads(path.read_text())]


@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.name)
def test_the_schema_and_the_program_refuse_a_stray_key_anywhere_in_a_scene(path, tmp_path):
    def objects(value):
        children = value.values() if isinstance(value, dict) else value[:1] if isinstance(value, list) else []
        return [value] * isinstance(value, dict) + [found for child in children for found in objects(child)]

    check, scene = validator("scene"), {"$schema": "scene.schema.json"} | json.loads(path.read_text())
    check.validate(scene)
    for part in objects(scene):
        part["stray"] = 1
        assert not check.is_valid(scene)
        line = refusal("simulate", write_json(tmp_path / "scene.json", scene), "-o", tmp_path / "c.h5")
        assert 'unknown key "stray"' in line
        del part["stray"]


def test_a_resolved_config_fits_the_schema(demo_result):
    with h5py.File(demo_result) as file:
        validator("chain").validate(json.loads(file.attrs["config"]))


def test_a_config_may_name_its_schema(tmp_path):
    for name, example in [("scene", EXAMPLE_SCENE), ("chain", EXAMPLE_CHAIN)]:
        config = {"$schema": f"{name}.schema.json"} | json.loads(example.read_text())
        validator(name).validate(config)
        write_json(tmp_path / f"{name}.json", config)
    radarchain("simulate", "scene.json", "-o", "c.h5", "--set", "cpis=1", cwd=tmp_path)
    radarchain("plan", "chain.json", "c.h5", cwd=tmp_path)


def mutated_chain(rng):
    """The example with one or two keys, of any that the schema knows, set to odd values."""
    config = json.loads(EXAMPLE_CHAIN.read_text()) | {"radar": {}, "input": {}}
    config["stages"][4]["calibration"] = "textbook"
    sections = schema_of("chain")["properties"] | schema_of("chain")["definitions"]
    places = [(config[name], sections[name]) for name in ("radar", "input")]
    for rule in sections["stages"]["items"]["allOf"]:
        kind = rule["if"]["properties"]["type"]["const"]
        places += [(stage, rule["then"]) for stage in config["stages"] if stage["type"] == kind]
    for part, schema in rng.sample(places, rng.choice([1, 1, 2])):
        key, rule = rng.choice([*schema["properties"].items(), ("stray", {})])
        own = [rule[name] for name in ("minimum", "maximum", "exclusiveMinimum", "default") if name in rule]
        own += rule.get("enum", [])
        part[key] = rng.choice(own if own and rng.random() < 0.7 else ODDITIES)
    return config


def test_mutated_configs_are_planned_or_refused(tmp_path):
    check, rng = validator("chain"), random.Random(0)
    capture, accepted = write_capture(tmp_path / "c.h5", noise(12, 200)), 0
    for _ in range(120):
        config = mutated_chain(rng)
        command = [PROGRAM, "plan", write_json(tmp_path / "chain.json", config), capture, "--backend", "cpu"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
        if done.returncode == 0:
            check.validate(config)
            accepted += 1
        else:
            assert done.returncode == 2, (config, done.stderr)
            assert done.stderr.startswith((f"radarchain: {tmp_path}/chain.json: ", f"radarchain: {capture}: "))
    assert 10 < accepted < 110


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"stages": [{"type": "mti"},\r\n]}', "line 1, column 28: not valid JSON: no comma follows the last item"),
        ('{\n  // "x"\n  "stages": []}', "line 2, column 3: not valid JSON: comments are not allowed"),
        ("\ufeff{'stages': []}", "line 1, column 2: not valid JSON: the only quotation mark"),
        ('{"é/#\\"": NaN}', "line 1, column 11: not valid JSON: numbers must be finite"),
        ('{"file": "C:\\data"}', "line 1, column 13: not valid JSON: a backslash in text is written twice"),
        ("```json\n{}\n```", "line 1, column 1: not valid JSON: Markdown's backticks"),
        ('{"stages": [{"type": "mti", "name": "a\\tb"}]}', "or control characters"),
        ('{"version": "1"}', "version: this release reads version 1, written as a number"),
    ],
)
def test_a_slip_is_named(demo_capture, tmp_path, text, message):
    (tmp_path / "chain.json").write_text(text, encoding="utf-8", newline="")
    assert message in refusal("plan", tmp_path / "chain.json", demo_capture)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("carrier_hz=3", "radar.carrier_hz (3) is below radar.prf_hz"),
        ("carrier_hz=3000", "radar.carrier_hz (3000) is below half of radar.bandwidth_hz"),
        ("sample_rate_hz=2", "radar.sample_rate_hz (2) is below radar.prf_hz"),
        ("bandwidth_hz=1.6", "radar.bandwidth_hz (1.6) is no sweep"),
    ],
)
def test_megahertz_typed_as_hertz(demo_capture, tmp_path, setting, message):
    for command in ["plan", EXAMPLE_CHAIN, demo_capture], ["simulate", EXAMPLE_SCENE, "-o", tmp_path / "c.h5"]:
        line = refusal(*command, "--set", f"radar.{setting}")
        assert message in line and "2 MHz is 2e6" in line
