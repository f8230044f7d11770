package azuresim

import "cmp"

var (
	poolShape = shape{
		nested("backends",
			text("address").needed(),
			number("httpPort", 1, 65535).or(80.0),
			number("httpsPort", 1, 65535).or(443.0),
			number("priority", 1, 5).or(1.0),
			number("weight", 1, 1000).or(50.0),
			text("backendHostHeader"),
			toggle("enabledState").or("Enabled"),
			text("privateLinkAlias"), text("privateLinkResourceId"), text("privateLinkLocation"),
			text("privateLinkApprovalMessage"), text("privateEndpointStatus"),
		).list().needed(),
		reference(balancingList).needed(),
		reference(probeList).needed(),
	}
	probeShape = shape{
		text("path").or("/"),
		text("protocol", "Http", "Https").needed(),
		number("intervalInSeconds", 1, 255).needed(),
		text("healthProbeMethod", "GET", "HEAD", "Get", "Head").or("Head"),
		toggle("enabledState").or("Enabled"),
	}
	balancingShape = shape{
		number("sampleSize", 0, 255).needed(),
		number("successfulSamplesRequired", 0, 255).needed(),
		number("additionalLatencyMilliseconds", 0, 1000).or(0.0),
	}

	// probeMethods has the spelling of replies, which is not the SDK's.
	probeMethods = map[string]string{"GET": "Get", "HEAD": "Head"}
)

// preparePools checks the pools of a front door, and the settings that they share.
func (c *Cloud) preparePools(o *object, props document) (f *failure) {
	for _, item := range props.each(probeList) {
		probe := item.props()
		method := probe.text("healthProbeMethod")
		probe["healthProbeMethod"] = cmp.Or(probeMethods[method], method)
		f = cmp.Or(f, checkProbePath(probe, "path"))
	}
	for _, item := range props.each(balancingList) {
		f = cmp.Or(f, checkSamples(item.props()))
	}
	for _, item := range props.each(poolList) {
		pool := item.props()
		f = cmp.Or(f,
			checkResolves(o, props, probeList, pool.ref(probeList)),
			checkResolves(o, props, balancingList, pool.ref(balancingList)),
			c.checkLimit(LimitBackendsPerPool, nil, len(pool.list("backends"))))
		for _, backend := range pool.each("backends") {
			backend["privateEndpointStatus"] = nil
			f = cmp.Or(f, checkAddress(backend.text("address")))
		}
	}
	return f
}
