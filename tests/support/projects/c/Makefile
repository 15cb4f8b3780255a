test: check
	./check

check: check.o libsum.a

libsum.a: sum.o
	$(AR) rcs $@ $^
