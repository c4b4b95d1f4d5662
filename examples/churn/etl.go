package main

import (
	"math/rand/v2"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.Function3x0(invent)
	register.Function5x0(summarise)
	register.Emitter2[int64, Account]()
	register.Emitter2[int64, Call]()
	register.Emitter1[Customer]()
	register.Iter1[Account]()
	register.Iter1[Call]()
}

// Account is a row of the billing system.
type Account struct {
	Plan string
	// Churned is known only once the contract has Ended.
	Ended, Churned bool
}

// Call is a row of the support desk's log.
type Call struct {
	WaitSeconds int64
	Solved      bool
}

// Customer is what the model sees: each field is a column.
type Customer struct {
	ID          int64
	Plan        string
	Calls       int64
	Unsolved    int64
	LongestWait int64
	Churned     bool
}

const customers = 3000

// invent stands in for reading two tables, keyed by customer. Customers leave
// after two unsolved calls, or after one if they are on the monthly plan.
func invent(_ []byte, account func(int64, Account), call func(int64, Call)) {
	r := rand.New(rand.NewPCG(1, 1))
	for id := range int64(customers) {
		a, unsolved := Account{Plan: []string{"monthly", "yearly"}[r.IntN(2)], Ended: id%10 != 0}, 0
		for range r.IntN(5) {
			c := Call{WaitSeconds: r.Int64N(900), Solved: r.IntN(4) > 0}
			if !c.Solved {
				unsolved++
			}
			call(id, c)
		}
		a.Churned = a.Ended && (unsolved >= 2 || unsolved == 1 && a.Plan == "monthly") != (r.IntN(20) == 0)
		account(id, a)
	}
}

// summarise joins a customer's account with their calls.
func summarise(id int64, accounts func(*Account) bool, calls func(*Call) bool, past, current func(Customer)) {
	var a Account
	accounts(&a)
	c := Customer{ID: id, Plan: a.Plan, Churned: a.Churned}
	for call := (Call{}); calls(&call); {
		c.Calls++
		c.LongestWait = max(c.LongestWait, call.WaitSeconds)
		if !call.Solved {
			c.Unsolved++
		}
	}
	if a.Ended {
		past(c)
	} else {
		current(c)
	}
}
