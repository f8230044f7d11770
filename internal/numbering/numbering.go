// Package numbering gives rising numbers to the items of a list, and keeps as many as
// it can of the numbers that they have.
package numbering

import "slices"

// None is the present number of an item that has none.
const None = -1

// gap is left between assigned numbers, so that most insertions move nothing.
const gap = 100

// Assign returns a number for each item. A new one is from 1 to most, and is not among
// taken, which is sorted and includes the present ones. So the moves never collide, in any order.
// It returns nil if there are too few such numbers.
func Assign(present, taken []int, most int) []int {
	// Positions -1 and len(present) stand for the two ends of the range.
	at := func(i int) int {
		switch i {
		case -1:
			return 0
		case len(present):
			return most + 1
		}
		return present[i]
	}
	free := func(low, high int) int {
		first, _ := slices.BinarySearch(taken, low+1)
		last, _ := slices.BinarySearch(taken, high)
		return max(high-low-1-(last-first), 0)
	}
	// kept[j] is the most items that can keep their number up to and including j.
	kept, previous := map[int]int{-1: 0}, map[int]int{}
	for j := 0; j <= len(present); j++ {
		for i := -1; i < j && at(j) != None; i++ {
			count, possible := kept[i]
			if possible && (at(i) < at(j) || i == -1) && free(at(i), at(j)) >= j-i-1 && count+1 > kept[j] {
				kept[j], previous[j] = count+1, i
			}
		}
	}
	if _, possible := kept[len(present)]; !possible {
		return nil
	}
	numbers := append([]int{}, present...)
	for j := len(present); j >= 0; j = previous[j] {
		i := previous[j]
		step, number := min(gap, (free(at(i), at(j))+1)/(j-i)), at(i)
		for between := i + 1; between < j; between++ {
			for left := step; left > 0; {
				number++
				if _, held := slices.BinarySearch(taken, number); !held {
					left--
				}
			}
			numbers[between] = number
		}
	}
	return numbers
}
