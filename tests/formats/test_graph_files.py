import pytest
from rdkit import Chem
from rdkit.Chem import rdDepictor

from patmine_dist import InputError, read_table
from patmine_dist.formats.readers import lines, sdf

pytestmark = pytest.mark.usefixtures("text_size")

GSPAN = "t # 5\nv 1 7\nv 0 8\ne 0 1 3\n\n# a remark\nt # 6 * 12\nv 0 7\nt # -1\n"


@pytest.fixture
def read(tmp_path):
    def read(name, text, *columns):
        (tmp_path / name).write_bytes(text.encode())
        return read_table(tmp_path / name, columns).to_pydict()

    return read


@pytest.mark.parametrize("text", [GSPAN, "\ufeff" + GSPAN.replace("\n", " \r\n"), GSPAN.replace(" ", "\t")])
@pytest.mark.parametrize("block", [1, 1000])
def test_gspan(read, monkeypatch, text, block):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", block)
    assert read("a.gspan", text) == {
        "vertices": [[7, 8], [7]],
        "edges": [[{"source": 1, "target": 0, "label": 3}], []],
        "id": [5, 6],
        "line": [1, 7],
    }


def test_one_label_that_is_no_number_makes_all_text(read, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 1)
    found = read(
        "a.gspan", "t # 0\nv 0 7\nv 1 7\ne 0 1 1\nt # 1\nv 0 007\nv 1 7\ne 0 1 x\nt # 2\nv 0 1\nv 1 1\ne 0 1"
    )
    assert found["vertices"] == [["7", "7"], ["007", "7"], ["1", "1"]]
    assert [edges[0]["label"] for edges in found["edges"]] == ["1", "x", None]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gspan", "v 0 1\n", "line 1: cannot read 'v 0 1'"),
        ("a.gspan", "t # 0\nv 0 1\nd 0 0 1\n", "line 3: cannot read"),
        ("a.gspan", "t # 0\nv 0 1\nt # 1\nv 1 1\ne 0 1 1\n", "line 3 has an edge to 0"),
        ("a.gspan", "t # 0\nv 0 1\nv 0 2\n", "lists the vertex 0 twice"),
        ("a.smi", "CC\nC(C)(C)(C)(C)C\n", "line 2 is not a valid molecule: .*valence"),
        ("a.sdf", "no\nmolecule\n$$$$\n", "line 1 is not a valid molecule"),
    ],
)
def test_faults_name_their_line(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_smiles(read):
    found = read("a.smi", "SMILES Name\nC=O\tformic aldehyde\n\nO\n")
    assert found == {
        "vertices": [["C", "O"], ["O"]],
        "edges": [[{"source": 0, "target": 1, "label": "double"}], []],
        "name": ["formic aldehyde", None],
        "line": [2, 4],
    }


def test_sdf_has_coordinates_and_data(read, monkeypatch):
    monkeypatch.setattr(sdf, "_MOLECULES_PER_CHUNK", 1)
    molecule = Chem.AddHs(Chem.MolFromSmiles("C=O"))
    rdDepictor.Compute2DCoords(molecule)
    block = Chem.MolToMolBlock(molecule)
    text = f"first{block}$$$$\n{block}>  <Active>  (2)\nyes\n\n$$$$\n"
    found = read("a.sdf", text, "vertices", "x", "name", "active")
    assert found["vertices"] == [["C", "O"]] * 2
    assert found["x"][0] == pytest.approx(molecule.GetConformer().GetPositions()[:2, 0], abs=1e-4)
    assert (found["name"], found["active"]) == (["first", None], [None, "yes"])
    with pytest.raises(InputError, match="no column 'toxic'"):
        read("a.sdf", text, "toxic")
