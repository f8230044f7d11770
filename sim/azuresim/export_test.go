package azuresim

import "strings"

// Token returns a domain's token without a call, which fixtures must not log.
func Token(c *Cloud, domainID string) (token string) {
	c.engine.Do(func() { token = c.objects[strings.ToLower(domainID)].validation.token })
	return token
}
