"""Open the exports of the tests' awkward map with the tools that they are meant for."""

import json
import os
import subprocess
import sys
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from plyfile import PlyData

os.chdir(sys.argv[1])
NAMES = ["=SUM(A1)", '<b> & "q"', "two\nlines, é\\", "width"]
UNITS = [[0, 0, 1e-9, 2e6], [3, 4, 1e-9, 2e6], [0.1, 0, 0, 0]]
EDGE = {"length": 5, "count": 3e6, "strength": 0.25}

graph = nx.node_link_graph(json.loads(Path("map.json").read_bytes()), edges="edges")
assert graph.graph["columns"] == NAMES
assert [graph.nodes[i]["position"] for i in graph] == UNITS
assert list(graph.edges(data=True)) == [(0, 1, EDGE)]

graph = nx.read_graphml("map.graphml", node_type=int)
assert [[graph.nodes[i][name] for name in NAMES] for i in graph] == UNITS
assert list(graph.edges(data=True)) == [(0, 1, EDGE)]
assert graph.nodes[0]["my group"] == 7
assert [graph.nodes[i]["group_name"] for i in graph] == NAMES[:3]

other = igraph.Graph.Read_GraphML("map.graphml")
assert [v["=SUM(A1)"] for v in other.vs] == [unit[0] for unit in UNITS]
assert [(*e.tuple, e.attributes()) for e in other.es] == [(0, 1, EDGE)]

run = subprocess.run(["dot", "-Tjson0", "map.dot"], capture_output=True, check=True)
drawn = json.loads(run.stdout)
assert not run.stderr
assert [drawn["x0"], drawn["x1"]] == NAMES[:2]
assert [[float(n[f"x{c}"]) for c in range(4)] for n in drawn["objects"]] == UNITS
assert [n["value_group_name"] for n in drawn["objects"][:2]] == NAMES[:2]
(edge,) = drawn["edges"]
assert (edge["tail"], edge["head"], {k: float(edge[k]) for k in EDGE}) == (0, 1, EDGE)

mesh = PlyData.read("map.ply")
assert [list(vertex)[:4] for vertex in mesh["vertex"].data.tolist()] == UNITS
assert mesh["edge"].data.tolist() == [(0, 1, *EDGE.values())]

assert np.load("map.npy").tolist() == UNITS

table = pd.read_csv("map.csv", index_col="unit")
assert list(table) == ["'" + NAMES[0], *NAMES[1:], "group", "group_name", "my group"]
assert list(table["group_name"]) == ["'" + NAMES[0], *NAMES[1:3]]
assert table.to_numpy()[:, :4].tolist() == UNITS
edges = pd.read_csv("map.edges.csv").to_dict("records")
assert edges == [{"source": 0, "target": 1, **EDGE}]
