package quickscan

// idNumber is a number in an id as YARN writes it: padded with zeros to a width, and short enough to fit its type.
type idNumber struct{ width, most int }

var (
	epoch            = idNumber{2, 7}
	clusterTimestamp = idNumber{1, 18}
	appNumber        = idNumber{4, 9}
)

func isAppID(text string) bool {
	c := cursor{rest: text}
	return c.skip("application") && c.endsWith(clusterTimestamp, appNumber)
}

func isAttemptID(text string) bool {
	c := cursor{rest: text}
	return c.skip("appattempt") && c.endsWith(clusterTimestamp, appNumber, idNumber{6, 9})
}

func isContainerID(text string) bool {
	c := cursor{rest: text}
	return c.skip("container") && !c.skip("_e00") && (!c.skip("_e") || c.skipPadded(epoch)) &&
		c.endsWith(clusterTimestamp, appNumber, idNumber{2, 9}, idNumber{6, 12})
}

func (c *cursor) endsWith(numbers ...idNumber) bool {
	for _, number := range numbers {
		if !c.skip("_") || !c.skipPadded(number) {
			return false
		}
	}
	return c.rest == ""
}

func (c *cursor) skipPadded(number idNumber) bool {
	from := c.rest
	unpadded := c.skipDigits(number.most)
	length := len(from) - len(c.rest)
	return length == number.width || length > number.width && unpadded
}
