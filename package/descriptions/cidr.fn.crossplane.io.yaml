ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
cidrFunc: What to calculate. cidrhost, cidrnetmask, cidrsubnet, cidrsubnets, cidrsubnetloop or multiprefixloop.
cidrFuncField: The XR's field that holds cidrFunc, and overrides it.
prefix: The network to start from, such as 10.0.0.0/16.
prefixField: The field that holds prefix. It is the XR's, unless it starts with desired.composite.resource., desired.resources.NAME.resource. or context.
hostNum: For cidrhost, the address's number in the prefix. 0 is the first, and -1 the last.
hostNumField: The XR's field that holds hostNum.
newBits: By how many bits each subnet's prefix is longer. With 8, a /16 gives a /24.
newBitsField: The XR's field that holds newBits.
netNum: For cidrsubnet, the subnet's number, from 0.
netNumField: The XR's field that holds netNum.
netNumCount: For cidrsubnetloop, how many subnets to give.
netNumCountField: The XR's field that holds netNumCount.
netNumItems: For cidrsubnetloop, a list, such as of zones, with one item for each subnet to give.
netNumItemsField: The XR's field that holds netNumItems.
offset: For cidrsubnetloop, the number of the first subnet.
offsetField: The XR's field that holds offset.
multiPrefix: For multiprefixloop, the networks to split. No two may have the same prefix.
multiPrefix.offset: The new bits of a first subnet that is left unused.
multiPrefixField: The XR's field that holds multiPrefix.
outputField: The XR's field that gets the result. The default is status.atFunction.cidr.
