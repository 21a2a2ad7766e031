package main

var channels = contender{
	name: "Go channels",
	fanOut: func(counters []*counter) (func(sample), func()) {
		queues := make([]chan sample, len(counters))
		for i, counter := range counters {
			queues[i] = make(chan sample, window)
			go func() {
				for range queues[i] {
					counter.add()
				}
			}()
		}
		send := func(s sample) {
			for _, queue := range queues {
				queue <- s
			}
		}
		return send, func() {
			for _, queue := range queues {
				close(queue)
			}
		}
	},
	roundTrips: func(n int) {
		requests, replies := make(chan sample, 1), make(chan sample, 1)
		defer close(requests)
		go func() {
			for s := range requests {
				replies <- s
			}
		}()
		for i := range n {
			requests <- sample{A: float64(i)}
			<-replies
		}
	},
}
