package main

var channels = local{
	fanOut: func(counters []*counter) func(sample) {
		queues := make([]chan sample, len(counters))
		for i, counter := range counters {
			queues[i] = make(chan sample, window)
			go func() {
				for range queues[i] {
					counter.add()
				}
			}()
		}
		return func(s sample) {
			for _, queue := range queues {
				queue <- s
			}
		}
	},
	roundTrips: func(more func() bool) {
		requests, replies := make(chan sample, 1), make(chan sample, 1)
		defer close(requests)
		go func() {
			for s := range requests {
				replies <- s
			}
		}()
		for more() {
			requests <- sample{1, 2, 3}
			<-replies
		}
	},
}
