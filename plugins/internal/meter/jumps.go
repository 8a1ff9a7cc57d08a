package meter

// Go compiles a function to one loop around a jump table, and each goto to
// "set the program counter, and go round the loop". Metered, each would pay for
// fuel and an indirect jump. A jump forward can leave the target's block
// directly instead: the loop's head has paid for one whole pass already.

// jumpTable is a loop that starts with empty blocks and a br_table on a local.
type jumpTable struct {
	loop    int // its place among the open blocks
	counter uint32
	targets []int // places among the open blocks; the last is the default
	// open is how many of the blocks that surrounded the table are still open.
	open int
}

// findJumpTable looks at the start of the loop that was opened last.
func (b *body) findJumpTable() {
	peek, open := *b.r, len(b.blocks)
	op := peek.byte()
	for ; op == opBlock && peek.byte() == typeEmpty; op = peek.byte() {
		open++
	}
	if op != opLocalGet {
		return
	}
	table := jumpTable{loop: len(b.blocks) - 1, counter: peek.u32(), open: open}
	if peek.byte() != opBrTable {
		return
	}
	for range peek.count("labels", maxFunctionBytes) + 1 {
		table.targets = append(table.targets, open-1-int(peek.index("label", open)))
	}
	b.jumps = table
}

// shortcut gives a label with the same effect as the one of the br just read.
func (b *body) shortcut(label uint32) uint32 {
	table, innermost := &b.jumps, len(b.blocks)-1
	if table.loop >= table.open || innermost-int(label) != table.loop {
		return label
	}
	constant, set := reader{b.r.data, b.recent[0]}, reader{b.r.data, b.recent[1]}
	if constant.byte() != opI32Const || set.byte() != opLocalSet || set.u32() != table.counter {
		return label
	}
	if negative := b.r.data[b.recent[1]-1]&0x40 != 0; negative || b.recent[1]-constant.at > 4 {
		return label
	}
	target := table.targets[min(int(constant.u32()), len(table.targets)-1)]
	if target <= table.loop || target >= table.open {
		return label
	}
	return uint32(innermost - target)
}
