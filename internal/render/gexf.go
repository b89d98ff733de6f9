package render

import (
	"cmp"
	"encoding/xml"
	"io"
	"math"
	"strconv"

	"gonum.org/v1/gonum/graph/formats/gexf12"

	"bellwether/internal/analysis/communities"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// colours are those of the largest communities, from Okabe and Ito's palette, and then grey for the rest.
var colours = []gexf12.Color{
	{R: 0, G: 114, B: 178}, {R: 213, G: 94, B: 0}, {R: 0, G: 158, B: 115}, {R: 230, G: 159, B: 0},
	{R: 204, G: 121, B: 167}, {R: 86, G: 180, B: 233}, {R: 240, G: 228, B: 66}, {R: 170, G: 170, B: 170},
}

// GEXF writes the drawing for Gephi, coloured by community and sized by resharers. A node's label is its handle, or else its id.
//
// Nodes are numbered, with the account's id as an attribute: XML cannot hold every character, so two ids could become one.
func GEXF(w io.Writer, d communities.Drawing) error {
	graph := gexf12.Graph{DefaultEdgeType: "directed", Attributes: []gexf12.Attributes{{
		Class: "node",
		Attributes: []gexf12.Attribute{
			{ID: "account", Title: "account", Type: "string"},
			{ID: "community", Title: "community", Type: "integer"},
			{ID: "camp", Title: "camp", Type: "integer"},
			{ID: "resharers", Title: "resharers", Type: "integer"},
			{ID: "rank", Title: "rank", Type: "integer"},
			{ID: "gain", Title: "gain", Type: "double"},
		},
	}}}
	for i, n := range d.Nodes {
		values := []gexf12.AttValue{
			{For: "account", Value: n.ID},
			{For: "community", Value: strconv.Itoa(n.Community)},
			{For: "camp", Value: strconv.Itoa(n.Camp)},
			{For: "resharers", Value: strconv.Itoa(n.Resharers)},
		}
		if n.Rank > 0 {
			values = append(values,
				gexf12.AttValue{For: "rank", Value: strconv.Itoa(n.Rank)},
				gexf12.AttValue{For: "gain", Value: Exact(n.Gain)})
		}
		graph.Nodes.Nodes = append(graph.Nodes.Nodes, gexf12.Node{
			ID: strconv.Itoa(i), Label: cmp.Or(n.Name, n.ID), AttValues: &gexf12.AttValues{AttValues: values},
			Color: &colours[min(n.Community, len(colours))-1], Size: &gexf12.Size{Value: 4 + math.Round(3*math.Log1p(float64(n.Resharers)))},
		})
	}
	for i, e := range d.Edges {
		graph.Edges.Edges = append(graph.Edges.Edges, gexf12.Edge{
			ID: strconv.Itoa(i), Source: strconv.Itoa(e.Source), Target: strconv.Itoa(e.Target), Weight: float64(e.Steps),
		})
	}
	return writeGEXF(w, graph)
}

// neighbourhoodGEXF writes the seeds and those they reach most. A node's label is its id.
func neighbourhoodGEXF(w io.Writer, seeds []seedset.Seed, links []engine.Link) error {
	graph := gexf12.Graph{DefaultEdgeType: "directed", Attributes: []gexf12.Attributes{{
		Class:      "node",
		Attributes: []gexf12.Attribute{{ID: "rank", Title: "rank", Type: "integer"}, {ID: "gain", Title: "gain", Type: "double"}},
	}}}
	numbers := map[string]string{}
	node := func(id string, values *gexf12.AttValues) string {
		if numbers[id] == "" {
			numbers[id] = strconv.Itoa(len(numbers))
			graph.Nodes.Nodes = append(graph.Nodes.Nodes, gexf12.Node{ID: numbers[id], Label: id, AttValues: values})
		}
		return numbers[id]
	}
	for _, seed := range seeds {
		node(seed.ID, &gexf12.AttValues{AttValues: []gexf12.AttValue{
			{For: "rank", Value: strconv.Itoa(seed.Rank)}, {For: "gain", Value: Exact(seed.Gain)},
		}})
	}
	for i, link := range links {
		graph.Edges.Edges = append(graph.Edges.Edges, gexf12.Edge{
			ID: strconv.Itoa(i), Source: node(link.Source, nil), Target: node(link.Target, nil), Weight: link.Strength,
		})
	}
	return writeGEXF(w, graph)
}

func writeGEXF(w io.Writer, graph gexf12.Graph) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	return encoder.Encode(gexf12.Content{Version: "1.2", Graph: graph})
}
