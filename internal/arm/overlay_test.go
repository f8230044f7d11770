package arm

import (
	"strings"
	"testing"
)

func TestOverlay(t *testing.T) {
	// Documents are written with single quotes, and results with their members in order.
	for _, tc := range []struct{ name, live, was, want, result string }{
		{"creation", ``, ``, `{'a':1}`, `{'a':1}`},
		{"unknown members stay", `{'a':1,'b':{'c':2,'d':9007199254740993},'e':[1]}`, `{'a':1,'b':{'c':2}}`, `{'a':5,'b':{'c':6}}`, `{'a':5,'b':{'c':6,'d':9007199254740993},'e':[1]}`},
		{"live nulls go", `{'a':null,'b':{'id':null},'c':{'d':null,'e':1}}`, `{}`, `{}`, `{'c':{'e':1}}`},
		{"removed by omission", `{'b':{'c':2,'d':3}}`, `{'b':{'c':2}}`, `{}`, `{}`},
		{"removed by null", `{'b':{'c':2,'d':3}}`, `{}`, `{'b':null}`, `{'b':null}`},
		{
			"read-only members go",
			`{'id':'/x','name':'x','type':'t','kind':'k','etag':'e','systemData':{'a':1},'identity':{'principalId':'p','tenantId':'t','type':'None'},
			  'properties':{'provisioningState':'Succeeded','profileName':'p','securityPolicyLinks':[{'id':'/l'}],'new':{'id':'/n','type':'t','isActive':true}}}`,
			`{}`, `{}`, `{'identity':{'type':'None'},'properties':{'new':{'id':'/n','type':'t'}}}`,
		},
		{"tags are data", `{'tags':{'name':'a','isActive':'b','empty':''}}`, `{}`, `{}`, `{'tags':{'empty':'','isActive':'b','name':'a'}}`},
		{"an endpoint's host", `{'type':'Microsoft.Cdn/profiles/afdendpoints','properties':{'hostName':'h'}}`, `{}`, `{}`, `{'properties':{}}`},
		{"an origin's host", `{'id':'/originGroups/afdEndpoints/origins/o','properties':{'hostName':'h'}}`, `{}`, `{}`, `{'properties':{'hostName':'h'}}`},
		{
			"IDs as keys", `{'identity':{'userAssignedIdentities':{'/A':{'clientId':'c'},'/B':{}}}}`,
			`{'identity':{'userAssignedIdentities':{'/a':{},'/b':{}}}}`, `{'identity':{'userAssignedIdentities':{'/a':{}}}}`, `{'identity':{'userAssignedIdentities':{'/a':{}}}}`,
		},
		{"paired by ID", `{'l':[{'id':'/A','x':1,'isActive':true},{'id':'/B','x':2}]}`, `{'l':[{'id':'/a'},{'id':'/b'}]}`, `{'l':[{'id':'/c'},{'id':'/a'}]}`, `{'l':[{'id':'/c'},{'id':'/a','x':1}]}`},
		{"an unknown action", `{'l':[{'name':'New','x':1},{'name':'Old'}]}`, `{'l':[{'name':'old'}]}`, `{'l':[{'name':'Other'}]}`, `{'l':[{'name':'New','x':1},{'name':'Other'}]}`},
		{
			"several of one name", `{'l':[{'name':'H','h':'a','value':'v','x':1},{'name':'H','h':'b','x':2}]}`,
			`{'l':[{'name':'H','h':'b'},{'name':'H','h':'a','value':'v'}]}`, `{'l':[{'name':'H','h':'b'}]}`, `{'l':[{'h':'b','name':'H','x':2}]}`,
		},
		{"no name or ID", `{'l':[{'k':1,'x':1},{'k':2,'x':2}]}`, `{'l':[{'k':1},{'k':2}]}`, `{'l':[{'k':3},{'k':1}]}`, `{'l':[{'k':3},{'k':1,'x':1}]}`},
		{"scalars", `{'l':['a','b']}`, `{'l':['a']}`, `{'l':[]}`, `{'l':[]}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			quoted := func(s string) []byte { return []byte(strings.ReplaceAll(s, "'", `"`)) }
			got, err := Overlay(quoted(tc.live), quoted(tc.was), quoted(tc.want))
			if err != nil || string(got) != string(quoted(tc.result)) {
				t.Errorf("got %s, %v\nwant %s", got, err, quoted(tc.result))
			}
		})
	}
	for _, bad := range []string{`{`, `[]`, `{} {}`} {
		_, err := Overlay([]byte(bad), nil, nil)
		wantError(t, err, "live document")
	}
}
