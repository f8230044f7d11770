# The rule goes first, then the route lets go of the domain, and then the domain goes.

resource "azurerm_cdn_frontdoor_custom_domain" "host" {
  for_each                 = toset(var.step < 1 ? ["www", "old"] : ["www"])
  name                     = each.key
  cdn_frontdoor_profile_id = azurerm_cdn_frontdoor_profile.door.id
  host_name                = "${each.key}.example.net"
  tls {}
  lifecycle { create_before_destroy = true }
}

resource "azurerm_cdn_frontdoor_origin" "app" {
  name                           = "east"
  cdn_frontdoor_origin_group_id  = azurerm_cdn_frontdoor_origin_group.app.id
  host_name                      = "app.example.org"
  certificate_name_check_enabled = true
  enabled                        = true
}

resource "azurerm_cdn_frontdoor_rule_set" "headers" {
  name                     = "headers"
  cdn_frontdoor_profile_id = azurerm_cdn_frontdoor_profile.door.id
}

resource "azurerm_cdn_frontdoor_rule" "header" {
  for_each                  = var.step < 1 ? { first = 1, second = 2 } : { first = 1 }
  name                      = each.key
  order                     = each.value
  cdn_frontdoor_rule_set_id = azurerm_cdn_frontdoor_rule_set.headers.id
  actions {
    response_header_action {
      header_action = "Overwrite"
      header_name   = "X-${each.key}"
      value         = "1"
    }
  }
  depends_on = [azurerm_cdn_frontdoor_origin.app]
}

resource "azurerm_cdn_frontdoor_route" "east" {
  name                            = "east"
  cdn_frontdoor_endpoint_id       = azurerm_cdn_frontdoor_endpoint.web.id
  cdn_frontdoor_origin_group_id   = azurerm_cdn_frontdoor_origin_group.app.id
  cdn_frontdoor_origin_ids        = [azurerm_cdn_frontdoor_origin.app.id]
  cdn_frontdoor_custom_domain_ids = [azurerm_cdn_frontdoor_custom_domain.host["www"].id]
  cdn_frontdoor_rule_set_ids      = [azurerm_cdn_frontdoor_rule_set.headers.id]
  link_to_default_domain          = false
  patterns_to_match               = ["/east/*"]
  supported_protocols             = ["Http", "Https"]
}

resource "azurerm_cdn_frontdoor_route" "west" {
  name                            = "west"
  cdn_frontdoor_endpoint_id       = azurerm_cdn_frontdoor_endpoint.web.id
  cdn_frontdoor_origin_group_id   = azurerm_cdn_frontdoor_origin_group.app.id
  cdn_frontdoor_origin_ids        = [azurerm_cdn_frontdoor_origin.app.id]
  cdn_frontdoor_custom_domain_ids = [for host in azurerm_cdn_frontdoor_custom_domain.host : host.id]
  cdn_frontdoor_rule_set_ids      = [azurerm_cdn_frontdoor_rule_set.headers.id]
  link_to_default_domain          = false
  patterns_to_match               = ["/west/*"]
  supported_protocols             = ["Http", "Https"]
  depends_on                      = [azurerm_cdn_frontdoor_rule.header]
}
