package api_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/question"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

// post returns steps in which n new accounts reshare one post.
func (c client) post(id, source string, n int, tags ...string) []step.Record {
	steps := c.Fans(source, n, tags...)
	for i := range steps {
		steps[i].Cascade, steps[i].SourceName = id, source+".example"
	}
	return steps
}

// until asks until the answer is as wanted, since an analysis follows the set.
func until[T any](c client, path string, wanted func(T) bool) (answer T) {
	c.t.Helper()
	kafkatest.Eventually(c.t, path+" is current", func() bool {
		answer = get[T](c, "%s", path)
		return wanted(answer)
	})
	return answer
}

func TestAHandleStandsForItsAccount(t *testing.T) {
	c := start(t)
	c.Send(c.post("match", "ada", 30))
	if x := get[engine.Explanation](c, "/v1/explain?id=@Ada.example"); x.ID != "ada" || x.Audience != 30 {
		t.Errorf("explain gives %+v", x)
	}
	if body := c.do(call{path: "/v1/evaluate", body: `{"accounts": ["ada.example", "ada"]}`}).body; !strings.Contains(body, `"unknown":[]`) {
		t.Errorf("evaluate gives %s", body)
	}
}

func TestTrendsAreServedPublishedAndErased(t *testing.T) {
	c := start(t)
	set := c.Send(c.post("match", "ada", 30, "Sport"), c.post("song", "bo", 10, "music"))
	trends := until(c, "/v1/trends", func(x question.Trends) bool { return x.AsOf.Equal(set.AsOf) })
	if p := trends.Posts; len(p) != 2 || p[0].ID != "match" || p[0].Audience != 30 || p[0].Carriers[0] != (engine.Carrier{ID: "ada", Name: "ada.example", Reach: 30}) {
		t.Errorf("posts: %+v", p)
	}
	if first := get[question.Trends](c, "/v1/trends?limit=1"); len(first.Tags) != 1 || !strings.EqualFold(first.Tags[0].ID, "sport") {
		t.Errorf("the first tag: %+v", first.Tags)
	}
	until(c, "/v1/trends?view=sport", func(x question.Trends) bool { return len(x.Posts) == 1 && x.View == "sport" })
	published := func(view, text string) bool {
		latest, _ := c.Kafka.Latest(t.Context(), c.Settings.TrendsTopic())
		return strings.Contains(string(latest[view]), text)
	}
	kafkatest.Eventually(t, "the trends are on their topic", func() bool { return published("all", "song") && published("sport", "ada") })

	c.configure("{other: {k: 1}}")
	c.Send([]step.Record{seedtest.Erase("ada")})
	if body := c.do(call{path: "/v1/trends"}).body; strings.Contains(body, "ada") {
		t.Errorf("the erased account is in %s", body)
	}
	kafkatest.Eventually(t, "it has left the topic, and so has the removed view", func() bool {
		return published("all", "song") && !published("all", "ada") && !published("sport", "posts")
	})
}

func TestATagsSeedsAreFromItsStepsByTheViewsWeights(t *testing.T) {
	c, _ := town(t)
	seedtest.Await(t, func() error {
		tag, view := get[seedset.Set](c, "/v1/seeds?tag=%%23SPORT"), get[seedset.Set](c, "/v1/seeds?view=sport")
		weights := get[seedset.Set](c, "/v1/seeds").Model.Weights
		weights["crowding"] = tag.Model.Weights["crowding"] // which holds the seeds to a part of what the tag reaches
		if ids(tag.Seeds) != "bo dee" || tag.Steps != view.Steps || !maps.Equal(tag.Model.Weights, weights) || tag.Version != 0 {
			return fmt.Errorf("the tag has %+v, and its view %+v", tag, view)
		}
		return nil
	})
	c.refused(call{path: "/v1/seeds?tag=opera"}, http.StatusNotFound, `has the tag "opera"`)
	c.refused(call{path: "/v1/seeds?tag=sport&at=1m"}, http.StatusBadRequest, "as_of with a tag")
}

func TestARingShowsInItsClientsEvidence(t *testing.T) {
	c := start(t)
	steps := c.Fans("ada", 300)
	for post := range 6 {
		for member := range 5 {
			s := c.Step("client", fmt.Sprint("member-", member), "deal")
			s.Cascade, s.TargetTime = fmt.Sprint("advert-", post), s.TargetTime+step.Time(int64(post)*time.Hour.Microseconds())
			steps = append(steps, s)
		}
	}
	set := c.Send(steps)
	found := until(c, "/v1/rings", func(x question.Rings) bool { return x.AsOf.Equal(set.AsOf) })
	if len(found.Rings) != 1 || len(found.Rings[0].Accounts) != 5 || !slices.Equal(found.Rings[0].Boosts, []string{"client"}) || found.ComputedAt.IsZero() {
		t.Fatalf("rings: %+v", found.Report)
	}
	x := get[question.Explanation](c, "/v1/explain?id=client")
	if *x.Support.Ring != 1 || x.Support.OnlyHere != 1 || x.Tags[0] != (engine.Reshared{Label: engine.Label{ID: "deal", Name: "deal"}, Audience: 5}) || len(x.Posts) != 5 {
		t.Errorf("evidence: %+v", x.Evidence)
	}
	c.Send([]step.Record{seedtest.Erase("member-0")})
	if body := c.do(call{path: "/v1/rings"}).body; strings.Contains(body, "member-0") {
		t.Errorf("the erased account is in %s", body)
	}
	c.configure(fmt.Sprintf("{all: {ignore: %s}}", must(json.Marshal(found.Rings[0].Accounts))))
	if left := get[question.Rings](c, "/v1/rings").Rings; len(left) != 0 {
		t.Errorf("with the members ignored: %+v", left)
	}
}

func TestCommunitiesAndTheirDrawing(t *testing.T) {
	c := start(t)
	c.Send(c.post("1", "ada", 40), c.post("2", "bo", 30), c.post("3", "cy", 20), c.post("4", "dee", 10))
	x := get[question.Coverage](c, "/v1/communities")
	if x.Count != 4 || x.Missed != 4 || x.Communities[3].Best.ID != "dee" || x.Names["dee"] != "dee.example" || x.AsOf.IsZero() {
		t.Errorf("communities: %+v", x.Report)
	}
	if nodes := c.graph("/v1/graph?nodes=7").Nodes.Nodes; len(nodes) != 7 || nodes[0].Label != "ada.example" {
		t.Errorf("nodes: %+v", nodes)
	}
}

func TestPlan(t *testing.T) {
	c, _ := town(t)
	plan := ask[engine.Plan](c, call{path: "/v1/plan", body: `{"budget": 10, "candidates": [
		{"id": "ada", "cost": 11}, {"id": "bo", "cost": 6}, {"id": "cy", "cost": 4}, {"id": "dee", "cost": 4}, {"id": 17, "cost": 1}]}`})
	if len(plan.Seeds) != 2 || plan.Seeds[0].ID != "bo" || plan.Seeds[1].ID != "cy" || plan.Cost != 10 || plan.View != "all" || !slices.Equal(plan.Unknown, []string{"17"}) {
		t.Errorf("got %+v", plan)
	}
	for body, words := range map[string]string{
		`{"budget": 1, "costs": {"ada": 1}}`:                        "must be like",
		`{"candidates": [{"id": "ada", "cost": 1}]}`:                "the budget is 0",
		`{"budget": 1, "candidates": [{"id": "ada"}]}`:              "has no cost",
		`{"budget": 1, "candidates": [{"id": "ada", "cost": -1}]}`:  "0 or more",
		`{"budget": 1, "candidates": [{"id": "ada", "cost": "1"}]}`: "/candidates/0/cost",
		`{"budget": 1, "candidates": [{"id": "zed", "cost": 1}]}`:   "any of the candidates",
	} {
		c.refused(call{path: "/v1/plan", body: body}, http.StatusBadRequest, words)
	}
}
