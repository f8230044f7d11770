// Package graph orders changes to objects that depend on each other. It is
// pure: no I/O, clock, randomness or map order, and only the standard library.
//
// A caller describes each [Object] alone: the [Facts] that hold now, and the
// states that it passes through to become what is wanted. [Build] derives the
// order between objects from four rules.
//
//  1. A need comes after a giver.
//  2. The last giver goes after every need is dropped and has lingered.
//  3. Taking a slot follows its release, and a serving slot is released only
//     when its taker is otherwise ready.
//  4. A step that needs quota follows one that frees it, only when there is no
//     headroom.
//
// Where the usual paths have no order, Build tries the objects' fallback
// paths, least harmful first. If none works it returns a [RefusalError]; it never
// drops an edge. Quotas are planned greedily, so a tight one can cause a
// refusal or a fallback although an order exists. Everything else is searched in
// full, up to a work limit that the error names when it is reached.
//
// [Verify] shares no logic with Build. It proves that every order which a plan
// allows keeps the facts true.
//
// What is already wrong is not held against a plan: a live need that nothing
// gives, two live holders of one slot, a quota that is already exceeded. No step
// may add to it.
//
// [Match] comes before all that. It pairs declared objects with the generations
// that exist, spreads replacement, and names what has to be created.
package graph
