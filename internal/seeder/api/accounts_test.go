package api_test

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/formats/gexf12"

	"bellwether/internal/question"
	"bellwether/internal/seeder/api"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

// town has three seeds, ada, bo and cy, and dee, who falls short. Those who reshare two accounts, bo, eve and gus, are susceptible.
func town(t *testing.T) (client, *seedset.Set) {
	c := start(t)
	return c, c.Send(c.Fans("ada", 20), c.Fans("bo", 12, "Sport"), c.Fans("cy", 6), c.Fans("dee", 2, "sport"),
		[]step.Record{c.Step("ada", "bo"), c.Step("ada", "eve"), c.Step("bo", "eve"), c.Step("flo", "bo"), c.Step("ada", "gus"), c.Step("flo", "gus")})
}

func TestSeedsOfEachView(t *testing.T) {
	c, want := town(t)
	for view, seeds := range map[string]string{"": "ada bo cy", "all": "ada bo cy", "sport": "bo dee"} {
		if set := get[seedset.Set](c, "/v1/seeds?view=%s", view); ids(set.Seeds) != seeds || set.Offsets[0] != want.Offsets[0] {
			t.Errorf("view %q: %+v; want %s", view, set, seeds)
		}
	}
	if views := get[api.Views](c, "/v1/views").Views; len(views) != 2 || views[1].K != 2 || views[1].Tags[0] != "sport" {
		t.Errorf("views: %+v", views)
	}
}

func TestExplanations(t *testing.T) {
	c, set := town(t)
	ada := get[engine.Explanation](c, "/v1/explain?id=ada")
	if ada.Rank != 1 || !near(ada.Gain, set.Seeds[0].Gain) || !near(ada.Reach, ada.Gain) || ada.Shortfall != 0 ||
		ada.FirstHop <= ada.SecondHop || ada.SecondHop <= 0 || !near(ada.Own+ada.FirstHop+ada.SecondHop, ada.Reach) ||
		ada.Own <= 0 || ada.Audience != 23 || len(ada.Overlaps) != 1 || ada.Overlaps[0].ID != "bo" {
		t.Errorf("ada: %+v", ada)
	}
	if bo := get[engine.Explanation](c, "/v1/explain?id=bo"); bo.Susceptibility <= 0 || bo.Gain >= bo.Reach || !near(bo.Gain, bo.Reach+bo.Parts[len(bo.Parts)-1].Gain) {
		t.Errorf("bo's gain is not its reach less what it shares with ada: %+v", bo)
	}
	if dee := get[engine.Explanation](c, "/v1/explain?id=dee"); dee.Rank != 0 || dee.Gain <= 0 || !near(dee.Gain+dee.Shortfall, set.Seeds[2].Gain) {
		t.Errorf("dee: %+v", dee)
	}
	c.refused(call{path: "/v1/explain?id=ada&view=sport"}, http.StatusNotFound, `"ada"`)
}

func TestEvaluatingAList(t *testing.T) {
	c, set := town(t)
	alone := get[engine.Explanation](c, "/v1/explain?id=cy").Reach
	x := ask[engine.Evaluation](c, call{path: "/v1/evaluate", body: `{"accounts": ["cy", 12345678901234567890, "cy"], "additions": 2}`})
	if ids(x.Accounts) != "cy 12345678901234567890" || !slices.Equal(x.Unknown, []string{"12345678901234567890"}) || ids(x.Additions) != "ada bo" ||
		!near(x.Spread, alone) || !near(x.ChosenSpread, set.Spread) || !near(x.SameSize, set.Seeds[0].Gain+set.Seeds[1].Gain) {
		t.Errorf("got %+v", x)
	}
	for body, words := range map[string]string{
		`["ada"]`:                                             "must be like",
		`{"accounts": ["ada"`:                                 "unexpected EOF",
		`{"accounts": []}`:                                    "has 0 ids",
		`{"accounts": [9.06e+17]}`:                            "a string or an integer",
		`{"accounts": [null]}`:                                "from 1 to 512 bytes",
		`{"accounts": ["ada"], "additons": 1}`:                "unknown",
		`{"accounts": ["ada"], "additions": -1}`:              "from 0 to 100",
		`{"accounts": [` + strings.Repeat(`1,`, 1000) + `1]}`: "has 1001 ids",
	} {
		c.refused(call{path: "/v1/evaluate", body: body}, http.StatusBadRequest, words)
	}
	c.refused(call{path: "/v1/evaluate", body: strings.Repeat(" ", 1<<20+1)}, http.StatusRequestEntityTooLarge, "1048576 bytes")
}

func TestSearch(t *testing.T) {
	c, _ := town(t)
	named := c.Step("cy", "eve")
	named.TargetName = "NASA"
	c.Send([]step.Record{named})
	for query, want := range map[string]string{"q=@AD": "[{{ada  } 1  }]", "q=fan-1&limit=1": "[{{fan-1  } 0  }]", "q=@nasa": "[{{eve NASA } 0  }]", "q=zed": "[]"} {
		if got := fmt.Sprint(get[question.Matches](c, "/v1/search?%s", query).Accounts); got != want {
			t.Errorf("%s found %s; want %s", query, got, want)
		}
	}
}

func TestWrongQueriesNameTheirCause(t *testing.T) {
	c := start(t)
	for path, words := range map[string]string{
		"/v1/seeds?view=all&view=sport":              "given twice",
		"/v1/seeds?view=100%":                        "not percent-encoded",
		"/v1/seeds?format=xls":                       "json, table, csv or xlsx",
		"/v1/seeds?at=yesterday":                     "RFC 3339",
		"/v1/diff?from=1h&to=2h":                     "later than to",
		"/v1/explain?id=" + strings.Repeat("x", 513): "at most 512 bytes",
	} {
		c.refused(call{path: path}, http.StatusBadRequest, words)
	}
}

func (c client) table(path string) (rows [][]string, header http.Header) {
	a := c.do(call{path: path})
	return must(csv.NewReader(strings.NewReader(a.body)).ReadAll()), a.header
}

func (c client) graph(path string) gexf12.Graph {
	var file gexf12.Content
	must(0, xml.Unmarshal([]byte(c.do(call{path: path}).body), &file))
	return file.Graph
}

func TestExportsKeepIdsAsText(t *testing.T) {
	c := start(t)
	odd := []string{`=1+2`, "@a,\"b\"\n../c?d#e", "<b>&\x01"}
	c.Send(c.Fans(odd[0], 9), c.Fans(odd[1], 5), c.Fans(odd[2], 2), []step.Record{c.Step(odd[0], "+x")})
	rows, header := c.table("/v1/seeds?format=csv")
	if len(rows) != 4 || rows[1][1] != "'"+odd[0] || rows[2][1] != "'"+odd[1] || rows[3][1] != odd[2] ||
		header.Get("Content-Disposition") != "attachment; filename=seeds-all.csv" {
		t.Errorf("seeds: %q, %v", rows, header)
	}
	rows, _ = c.table("/v1/snapshot")
	for _, cell := range slices.Concat(rows...) {
		if strings.ContainsAny(cell[:1], "=+-@") {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
	if nodes := c.graph("/v1/neighbourhood").Nodes.Nodes; nodes[1].Label != odd[1] || nodes[2].Label != "<b>&\ufffd" {
		t.Errorf("nodes: %+v", nodes[:3])
	}
	for i, id := range odd {
		if x := get[engine.Explanation](c, "/v1/explain?id=%s", url.QueryEscape(id)); x.ID != id || x.Rank != i+1 {
			t.Errorf("%q is explained as %q, of rank %d", id, x.ID, x.Rank)
		}
	}
}

func TestSnapshot(t *testing.T) {
	c, set := town(t)
	rows, header := c.table("/v1/snapshot")
	if len(rows) != 1+set.EdgesKept || header.Get("Bellwether-Offsets") != `{"0":46}` {
		t.Errorf("%d rows for %d edges, with %v", len(rows), set.EdgesKept, header)
	}
	into := map[string]float64{}
	for _, row := range rows[1:] {
		into[row[1]] += must(strconv.ParseFloat(row[2], 64))
	}
	for target, sum := range into {
		if !near(sum, 1) {
			t.Errorf("the probabilities into %s sum to %v", target, sum)
		}
	}
}

func TestNeighbourhoodIsGEXFWithWeights(t *testing.T) {
	c, set := town(t)
	graph := c.graph("/v1/neighbourhood")
	labels, weights := map[string]string{}, map[string]float64{}
	for _, node := range graph.Nodes.Nodes {
		labels[node.ID] = node.Label
	}
	for _, edge := range graph.Edges.Edges {
		weights[labels[edge.Source]+">"+labels[edge.Target]] = edge.Weight
	}
	for i, seed := range set.Seeds {
		if node := graph.Nodes.Nodes[i]; node.Label != seed.ID || !near(must(strconv.ParseFloat(node.AttValues.AttValues[1].Value, 64)), seed.Gain) {
			t.Errorf("seed %+v is the node %+v", seed, node)
		}
		for _, link := range get[engine.Explanation](c, "/v1/explain?id=%s", seed.ID).Links {
			if weight := weights[link.Source+">"+link.Target]; weight <= 0 || weight != link.Strength {
				t.Errorf("%+v has the weight %v", link, weight)
			}
		}
	}
	if small := c.graph("/v1/neighbourhood?limit=1"); len(small.Edges.Edges) < 3 || len(small.Edges.Edges) > 9 {
		t.Errorf("the edges are %v, and %+v on the paths to one account for each seed", weights, small.Edges.Edges)
	}
}
