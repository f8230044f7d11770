package awssim

import (
	"fmt"
	"strconv"

	"github.com/interlock/interlock/sim"
)

// A Service registers its own targets in the groups that it is given, as ECS and
// Auto Scaling do. It makes no calls, so it is neither logged nor throttled.
type Service struct {
	cloud   *Cloud
	name    string
	targets []wireTarget
	held    map[string]*attachment // by group ARN
	broken  bool                   // by a group that it has let go of since
}

type attachment struct {
	group   *group
	targets []Target
	startUp *sim.Timer
}

// AddService adds a service. A target is an IP address or an instance, with or
// without ":port". With none, the service is an Auto Scaling group at size 0.
func (c *Cloud) AddService(name string, targets ...string) *Service {
	return &Service{cloud: c, name: name, held: map[string]*attachment{}, targets: mapped(targets, splitTarget)}
}

// Attach makes the service hold a group besides those it has, and register its
// targets there after [Timing.ServiceStartUp], unless a quota then forbids that.
// Like ECS, it refuses a group that is on no balancer. Repeating it does nothing.
func (s *Service) Attach(groupARN string) (err error) {
	s.cloud.engine.Do(func() {
		if f := s.attach(groupARN); f != nil {
			err = fmt.Errorf("awssim: service %s: %s: %s", s.name, f.code, f.message)
		}
	})
	return err
}

func (s *Service) attach(arn string) *failure {
	c := s.cloud
	g, f := c.findGroup(arn)
	switch {
	case f != nil:
		return f
	case s.held[arn] != nil:
		return nil
	case g.holder == nil:
		return refuse("InvalidParameterException", // reported
			"The target group with targetGroupArn %s does not have an associated load balancer.", arn)
	}
	joining, f := c.checkRegistration(g, s.targets)
	if f != nil {
		return f
	}
	keys, f := g.parseTargets(s.targets)
	a := &attachment{group: g, targets: keys}
	if len(joining) > 0 {
		a.startUp = c.after(c.jitter(c.timing.ServiceStartUp), func() {
			if joining, f := c.checkRegistration(g, s.targets); f == nil && !g.deleted {
				c.register(g, joining)
			}
		})
	}
	s.held[arn] = a
	return f
}

// Detach lets go of a group, if the service holds it, and deregisters its targets.
func (s *Service) Detach(groupARN string) {
	s.cloud.engine.Do(func() {
		a := s.held[groupARN]
		if a == nil {
			return
		}
		delete(s.held, groupARN)
		a.startUp.Stop()
		s.broken = s.broken || a.group.deleted
		s.cloud.deregister(a.group, a.targets)
	})
}

// Broken reports whether a group was ever deleted while the service held it. That
// stalls an ECS deployment, and keeps an Auto Scaling group from launching.
func (s *Service) Broken() (broken bool) {
	s.cloud.engine.Do(func() {
		broken = s.broken
		for _, a := range s.held {
			broken = broken || a.group.deleted
		}
	})
	return broken
}

// AddForeignGroups adds n empty, unattached groups of another owner, named
// foreign-1, foreign-2 and so on. They count towards [LimitGroups], and may exceed it.
func (c *Cloud) AddForeignGroups(n int) {
	c.engine.Do(func() {
		model := group{GroupSettings: GroupSettings{
			VPC: VPC, Protocol: sim.HTTP, ProtocolVersion: "HTTP1", Port: 80, TargetType: "ip", IPAddressType: "ipv4",
		}}
		model.check, model.attributes = model.defaultCheck(), model.attributeSet().defaults()
		for i, want := 1, len(c.groups)+n; len(c.groups) < want; i++ {
			if name := "foreign-" + strconv.Itoa(i); c.groupNames[name] == nil {
				g := model
				g.Name, g.arn, g.tags = name, c.newARN(groupKind, name), map[string]string{"owner": "another team"}
				c.addGroup(&g)
			}
		}
	})
}
