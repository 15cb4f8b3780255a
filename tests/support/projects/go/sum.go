package main

func sum(left, right int) int {
	return left + right
}

func main() {
	println(sum(2, 3))
}
