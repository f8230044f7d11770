package recordings

import "testing"

func TestParseReadsBothFormats(t *testing.T) {
	for name, text := range map[string]string{
		"vcrpy": `interactions:
- request: {method: PUT, uri: "https://example.test/a?v=1", body: in}
  response: {status: {code: 201}, headers: {retry-after: ["10"]}, body: {string: out}}`,
		"go-vcr": `interactions:
- request: {method: PUT, url: "https://example.test/a?v=1", body: in}
  response: {status: 201 Created, code: 201, headers: {Retry-After: ["10"]}, body: out}`,
	} {
		got, err := parse([]byte(text))
		if err != nil || len(got) != 1 {
			t.Fatalf("%s: got %v, %v", name, got, err)
		}
		e := got[0]
		if e.Method != "PUT" || e.URL.Path != "/a" || string(e.Request) != "in" ||
			e.Status != 201 || e.Header.Get("Retry-After") != "10" || string(e.Response) != "out" {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestRecordedCassettesAllParse(t *testing.T) {
	for _, c := range Azure(t, "*/*") {
		if len(c.Exchanges) == 0 {
			t.Errorf("%s is empty", c.Name)
		}
		for i, e := range c.Exchanges {
			if e.Method == "" || e.URL.Path == "" || e.Status == 0 {
				t.Errorf("%s: exchange %d is incomplete", c.Name, i)
			}
		}
	}
}
