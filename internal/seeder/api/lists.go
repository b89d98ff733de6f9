package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json"

	"bellwether/config"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
)

const defaultAdditions = 10

// account is an id as a record has it: a string, or an integer's exact digits.
type account string

var integer = regexp.MustCompile(`^-?\d+$`)

func (id *account) UnmarshalJSON(value []byte) error {
	if integer.Match(value) {
		*id = account(value)
	} else if json.Unmarshal(value, (*string)(id)) != nil {
		return errors.New("an id must be a string or an integer")
	}
	if *id == "" || len(*id) > step.MaxText {
		return fmt.Errorf("an id must be from 1 to %d bytes long", step.MaxText)
	}
	return nil
}

// readBody decodes a request's JSON. Its error shows the example of a right body.
func readBody(r *request, body any, example string) error {
	err := json.UnmarshalRead(r.Body, body, json.RejectUnknownMembers(true))
	if tooLarge, found := errors.AsType[*http.MaxBytesError](err); found {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", tooLarge.Limit)
	}
	if wrong, found := errors.AsType[*json.SemanticError](err); found {
		err = cmp.Or(wrong.Err, errors.New("wrong type"))
		if wrong.JSONPointer != "" {
			err = fmt.Errorf("at %q: %w", wrong.JSONPointer, err)
		}
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the body must be like %s; %v", example, err)
	}
	return nil
}

// list is the body of a request to evaluate.
type list struct {
	Accounts  []account `json:"accounts"`
	Additions int       `json:"additions"`
}

func (r *request) readList() error {
	l := list{Additions: defaultAdditions}
	switch err := readBody(r, &l, `{"accounts": ["ada", "bo"], "additions": 5}`); {
	case err != nil:
		return err
	case len(l.Accounts) == 0 || len(l.Accounts) > config.MaxK:
		return refuse(http.StatusBadRequest, "accounts has %d ids; it must have from 1 to %d", len(l.Accounts), config.MaxK)
	case l.Additions < 0 || l.Additions > maxLimit:
		return refuse(http.StatusBadRequest, "additions is %d; it must be from 0 to %d", l.Additions, maxLimit)
	}
	for _, id := range l.Accounts {
		r.Accounts = append(r.Accounts, string(id))
	}
	r.Additions = l.Additions
	return nil
}

// priceList is the body of a request for a plan.
type priceList struct {
	Budget     float64 `json:"budget"`
	Candidates []struct {
		ID   account  `json:"id"`
		Cost *float64 `json:"cost"`
	} `json:"candidates"`
}

func (r *request) readPriceList() error {
	var l priceList
	if err := readBody(r, &l, `{"budget": 500, "candidates": [{"id": "ada", "cost": 300}, {"id": "bo", "cost": 120}]}`); err != nil {
		return err
	}
	for _, c := range l.Candidates {
		if c.Cost == nil {
			return refuse(http.StatusBadRequest, "the candidate %q has no cost", c.ID)
		}
		r.Offers = append(r.Offers, engine.Offer{ID: string(c.ID), Cost: *c.Cost})
	}
	r.Budget = l.Budget
	return nil
}
