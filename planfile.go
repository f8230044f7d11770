package interlock

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errEdited = errors.New("the plan has been edited or damaged since it was saved: its checksum does not match; plan again")

// planData is a Plan without its methods.
type planData Plan

// savedPlan is a plan as it is stored.
type savedPlan struct {
	*planData
	Checksum string `json:"checksum,omitempty"`
}

// MarshalJSON adds a checksum, by which a plan that was edited is known. It is no signature.
func (p Plan) MarshalJSON() ([]byte, error) {
	saved := savedPlan{planData: (*planData)(&p)}
	data, err := json.Marshal(saved)
	if err != nil {
		return nil, err
	}
	if len(data) > maxPlanBytes {
		return nil, fmt.Errorf("the plan has %d MiB, and a saved one can have %d; split the stack", len(data)>>20, maxPlanBytes>>20)
	}
	if saved.Checksum, err = checksumOf(data); err != nil {
		return nil, err
	}
	return json.Marshal(saved)
}

// checksumOf covers all members of a saved plan but the checksum, whatever their order and spacing.
func checksumOf(data []byte) (string, error) {
	var members map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&members); err != nil {
		return "", err
	}
	// A member that is given twice would count once here, and both would be read into the plan.
	whole, err := json.Marshal(members)
	if err != nil || countUnquoted(whole, ':') != countUnquoted(data, ':') {
		return "", cmp.Or(err, errEdited)
	}
	delete(members, "checksum")
	canonical, err := json.Marshal(members)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonical)), err
}

// UnmarshalJSON refuses a plan of another format, and one that has changed since it was saved.
func (p *Plan) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var head struct {
		Format   *int
		Checksum string
	}
	if err := json.Unmarshal(data, &head); err != nil || head.Format == nil {
		return errors.New("it is not a saved plan, which is a JSON object with a number as its format")
	}
	if *head.Format != planFormat {
		return fmt.Errorf("the plan has format %d, and this release reads format %d; plan again, or use the release that made it", *head.Format, planFormat)
	}
	sum, err := checksumOf(data)
	if err != nil {
		return err
	}
	if sum != head.Checksum {
		return errEdited
	}
	var read planData
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&savedPlan{planData: &read}); err != nil {
		return fmt.Errorf("the plan is from a later release: %w; plan again, or use the release that made it", err)
	}
	*p = Plan(read)
	return nil
}

// Save writes the plan as JSON, for [ReadPlan].
func (p *Plan) Save(w io.Writer) error {
	data, err := json.MarshalIndent(p, "", "  ")
	if err != nil {
		return err
	}
	if len(data) >= maxPlanBytes {
		data, _ = json.Marshal(p) // it has just been encoded
	}
	_, err = w.Write(append(data, '\n'))
	return err
}

// ReadPlan reads a saved plan of up to 256 MiB, in UTF-8 or, with a byte order mark, in UTF-16.
func ReadPlan(r io.Reader) (*Plan, error) {
	limited := &io.LimitedReader{R: r, N: maxPlanBytes + 1024} // with room for the checksum
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	data = bytes.TrimSpace(data)
	plan := new(Plan)
	switch {
	case err != nil:
	case limited.N == 0:
		err = fmt.Errorf("it has over %d MiB, which no saved plan does", maxPlanBytes>>20)
	case len(data) == 0 || string(data) == "null":
		err = errors.New("it is empty; plan again")
	default:
		err = json.Unmarshal(data, plan)
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok && cutShort(data) {
		err = fmt.Errorf("it is cut short after %d bytes; plan again", len(data))
	} else if ok {
		err = fmt.Errorf("it is not JSON at byte %d: %w", broken.Offset, err)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	return plan, nil
}

// cutShort reports whether data is the start of a JSON object.
func cutShort(data []byte) bool {
	return bytes.HasPrefix(data, []byte("{")) && errors.Is(json.NewDecoder(bytes.NewReader(data)).Decode(&struct{}{}), io.ErrUnexpectedEOF)
}
