package render

import (
	"bytes"
	"encoding/xml"
	"testing"

	"gonum.org/v1/gonum/graph/formats/gexf12"

	"bellwether/internal/analysis/communities"
)

func TestNamesStayText(t *testing.T) {
	const handle = `<b a="1">&é`
	d := communities.Drawing{
		Nodes: []communities.Node{{ID: "007", Name: handle, Community: 2, Rank: 1, Gain: 1.5}, {ID: "bo\x01", Community: 1}},
		Edges: []communities.Edge{{Source: 0, Target: 1, Steps: 3}},
	}
	var file bytes.Buffer
	if err := GEXF(&file, d); err != nil {
		t.Fatal(err)
	}
	var read gexf12.Content
	if err := xml.Unmarshal(file.Bytes(), &read); err != nil {
		t.Fatal(err)
	}
	nodes, edge := read.Graph.Nodes.Nodes, read.Graph.Edges.Edges[0]
	seed := nodes[0].AttValues.AttValues
	if nodes[0].Label != handle || nodes[1].Label != "bo\ufffd" || seed[0].Value != "007" || seed[1].Value != "2" || seed[5].Value != "1.5" ||
		edge.Source != nodes[0].ID || edge.Target != nodes[1].ID || edge.Weight != 3 {
		t.Errorf("got %s", &file)
	}
}
