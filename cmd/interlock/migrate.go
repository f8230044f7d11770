package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/specfile"
)

// migrator is the flags of a stage of a migration, and what they lead to.
type migrator struct {
	signals     *signals
	in          input
	profile     string
	tier        frontdoor.Tier
	identity    frontdoor.Identity
	autoApprove bool
	out         newFile

	file      *specfile.File
	provider  *classic.Provider
	migration classic.Migration
}

func migrateCommand(signals *signals) *cobra.Command {
	cmd, m := group("migrate", "Turn a classic front door into a Standard or Premium profile"), &migrator{signals: signals}
	cmd.Long = `A migration is check, prepare, and then commit or abort. Each reads where things stand first, so
run it again if it was cut short. Give each the same --profile and --tier.`
	cmd.Example = `  interlock migrate prepare shopfront -f shop.yaml
  interlock migrate commit shopfront -f shop.yaml --out shop-standard.yaml`
	prepare := m.stage("prepare", "Build the profile while classic serves, and write the spec file that a commit would", m.prepare)
	prepare.Flags().BoolVar(&m.identity.System, "system-identity", false, "give the profile an identity of its own (default: if it has certificates in Key Vault)")
	prepare.Flags().StringArrayVar(&m.identity.Users, "user-identity", nil, "give the profile the user-assigned identity with this `ID`; repeat for more")
	m.out.addFlag(prepare)
	commit := m.stage("commit", "Move the traffic for good, and write the spec file to use from then on", m.commit)
	commit.Flags().BoolVar(&m.autoApprove, "auto-approve", false, "do not ask")
	m.out.addFlag(commit)
	cmd.AddCommand(m.stage("check", "List what is in the way, and write nothing", m.check), prepare, commit,
		m.stage("abort", "Delete a profile that is not committed", m.abort))
	return cmd
}

func (m *migrator) stage(name, short string, run func(context.Context) error) *cobra.Command {
	cmd := &cobra.Command{Use: name + " FRONTDOOR -f FILE", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) (err error) {
		if err := m.out.check(); err != nil {
			return err
		}
		if m.file, err = m.in.load(); err != nil {
			return err
		}
		if m.provider, m.migration, err = m.file.Migration(cmd.Context(), clouds, args[0]); err != nil {
			return err
		}
		m.migration.Profile, m.migration.Tier, m.migration.Identity, m.migration.Report = m.profile, m.tier, m.identity, say
		if name == "commit" && !m.autoApprove {
			if err := confirm(fmt.Sprintf("Move the traffic of %s to its profile? This cannot be undone.", m.migration.FrontDoor.Name)); err != nil {
				return err
			}
		}
		err = run(m.signals.graceful(cmd.Context(), func() {}))
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w: stopped; run this again to carry on", interlock.ErrPending)
		}
		return err
	}}
	m.in.addFile(cmd)
	cmd.Flags().StringVar(&m.profile, "profile", "", "the `NAME` of the new profile (default: the front door's)")
	addChoice(cmd, &m.tier, "tier", "the profile's tier, by default the lowest that Azure allows", frontdoor.Standard, frontdoor.Premium)
	return cmd
}

func (m *migrator) check(ctx context.Context) error {
	checked, err := m.provider.CheckMigration(ctx, m.migration)
	if err == nil {
		_, err = fmt.Printf("%s can migrate to %s.\n", m.migration.FrontDoor.Name, checked.Tier)
	}
	return err
}

func (m *migrator) prepare(ctx context.Context) error {
	prepared, err := m.provider.PrepareMigration(ctx, m.migration)
	if err != nil {
		return err
	}
	say("Prepared. Classic still serves, and takes no change until the commit or the abort.")
	if prepared.PrincipalID != "" {
		say("Before the commit, let the principal " + prepared.PrincipalID + " read the certificates in Key Vault.")
	}
	return m.write(prepared.Spec)
}

func (m *migrator) commit(ctx context.Context) error {
	spec, err := m.provider.CommitMigration(ctx, m.migration)
	if err != nil {
		return err
	}
	if err := m.write(spec); err != nil {
		return fmt.Errorf("the migration is committed; run this again for the new spec file: %w", err)
	}
	say("Committed. Use the new spec file from now on.")
	return nil
}

func (m *migrator) abort(ctx context.Context) error {
	err := m.provider.AbortMigration(ctx, m.migration)
	if err == nil {
		say("Aborted. The front door takes changes again.")
	}
	return err
}

func (m *migrator) write(spec frontdoor.Spec) error {
	next, err := m.file.Migrated(m.migration.FrontDoor.Name, spec)
	if err != nil {
		return err
	}
	err = m.out.write(func(w io.Writer) error {
		return next.WriteYAML(w, "The stack once "+m.migration.FrontDoor.Name+" has migrated. Variables and anchors are written out.")
	})
	if err == nil {
		// A clash with what the file had already is the user's to mend, so the file is written all the same.
		if problems := next.Validate(); problems != nil {
			say("The new spec file needs an edit: " + problems.Error())
		}
	}
	return err
}
