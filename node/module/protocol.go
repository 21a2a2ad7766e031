package module

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
)

// A plan is sent in a session: begin, its parts, apply or roll out, perhaps
// undo, and end. Each step and answer is sealed with a key that only the secret
// gives, so neither a browser's token nor a place on the bus is enough. The node
// chooses the session's name, and steps are numbered, so none can be played again.
const (
	opBegin   = "begin"
	opPart    = "part"
	opApply   = "apply"
	opRollOut = "roll out"
	opUndo    = "undo"
	opEnd     = "end"

	partBytes    = 256 << 10
	maxStepBytes = 2 * partBytes
	// maxPlanBytes leaves room for names, config and base64.
	maxPlanBytes = 2 * maxBytes
)

type step struct {
	Op      string
	Session string
	Number  int
	Data    []byte
}

type answer struct {
	Session  string
	Err      string
	Outcomes []Outcome
}

// Outcome is what became of a plan on one node.
type Outcome struct {
	Node    string
	Changes []Change
	// Note says why the plan is not in effect there.
	Note string
}

var errWrongSecret = errors.New("the node has another secret; set CARCTL_TOKEN to its secret (a browser's token will not do)")

type seal struct{ cipher.AEAD }

func newSeal(secret string) seal {
	// With these sizes, none of the three can fail.
	key, _ := hkdf.Key(sha256.New, []byte(secret), nil, "carctl apply", 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return seal{aead}
}

// close seals a step, or with the sealed step that it answers, an answer.
func (s seal) close(value any, answers []byte) []byte {
	plain, _ := json.Marshal(value) // text, numbers and bytes always encode
	return s.Seal(nil, nil, plain, answers)
}

func (s seal) open(sealed, answers []byte, into any) error {
	plain, err := s.Open(nil, nil, sealed, answers)
	if err != nil {
		return errWrongSecret
	}
	return json.Unmarshal(plain, into)
}

// caller is the sending end of a session.
type caller struct {
	seal    seal
	carry   func(ctx context.Context, sealed []byte) ([]byte, error)
	session string
	number  int
}

func (c *caller) do(ctx context.Context, op string, data []byte) (a answer, err error) {
	c.number++
	sealed := c.seal.close(step{op, c.session, c.number, data}, nil)
	reply, err := c.carry(ctx, sealed)
	if err == nil {
		err = c.seal.open(reply, sealed, &a)
	}
	if err == nil && a.Err != "" {
		err = errors.New(a.Err)
	}
	if op == opBegin {
		c.session = a.Session
	}
	return a, err
}

func (c *caller) upload(ctx context.Context, plan []byte) error {
	for part := range slices.Chunk(plan, partBytes) {
		if _, err := c.do(ctx, opPart, part); err != nil {
			return err
		}
	}
	return nil
}

// end frees the node for others. If it is not heard, the session lapses.
func (c *caller) end(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), greetingTimeout)
	defer cancel()
	_, _ = c.do(ctx, opEnd, nil)
}

func decodePlan(encoded []byte) (p Plan, err error) {
	d := json.NewDecoder(bytes.NewReader(encoded))
	d.UseNumber()
	err = d.Decode(&p.Modules)
	return p, err
}
