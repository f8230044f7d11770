package elb

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"strings"

	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// AWS never returns a client secret, so a tag has its digest. Whoever can read tags can try
// guesses against that, so it is salted and slow.
const (
	secretRounds = 10_000
	dirtySecret  = "dirty"
)

func secretDigest(secret, salt string) string {
	key, _ := pbkdf2.Key(sha256.New, secret, []byte(salt), secretRounds, 16) // only bad constants fail
	return salt + ":" + base64.RawURLEncoding.EncodeToString(key)
}

// withSecret adds the digest of an action's secret to the tags of an object that is created with it.
func withSecret(tags tagging.Set, env provider.Env, a action) tagging.Set {
	if a.secret() == "" {
		return tags
	}
	all := tagging.Set{secretTag: secretDigest(env.Secret(a.secret()), rand.Text())}
	maps.Copy(all, tags)
	return all
}

// secretDiff is empty unless the action has a secret that AWS may lack.
func (p *planner) secretDiff(a action, live tagging.Set) []provider.Diff {
	if a.secret() == "" || p.isDigestOf(a.secret(), live[secretTag]) {
		return nil
	}
	diff := provider.Diff{Field: "ClientSecret", To: "the present value of " + string(a.secret())}
	if live[secretTag] != "" {
		diff.From = "an earlier value"
	}
	return []provider.Diff{diff}
}

// isDigestOf remembers its answers, since each is slow on purpose.
func (p *planner) isDigestOf(secret provider.Secret, digest string) bool {
	salt, _, salted := strings.Cut(digest, ":")
	key := string(secret) + "\n" + digest
	if _, known := p.digests[key]; !known {
		p.digests[key] = salted && digest == secretDigest(p.Secret(secret), salt)
	}
	return p.digests[key]
}

// notingSecret marks the digest dirty before a write that changes the secret, so that after a
// crash no earlier value is taken to be still there.
func (p *planner) notingSecret(x *router, write provider.Run) provider.Run {
	if len(p.secretDiff(x.now, x.tags)) == 0 {
		return write
	}
	return func(ctx context.Context, env provider.Env) error {
		if x.tags[secretTag] != "" && x.tags[secretTag] != dirtySecret {
			if err := p.client.retag(ctx, *x.arn, tagging.Change{Set: tagging.Set{secretTag: dirtySecret}}); err != nil {
				return err
			}
		}
		if err := write(ctx, env); err != nil {
			return err
		}
		return p.client.retag(ctx, *x.arn, tagging.Change{Set: withSecret(nil, env, x.now)})
	}
}
