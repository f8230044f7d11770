# The provider leaves an empty list of rule sets out of its update, so no order detaches a route's last set.
# The route is made anew instead.

resource "azurerm_cdn_frontdoor_custom_domain" "host" {
  for_each                 = toset(["www"])
  name                     = each.key
  cdn_frontdoor_profile_id = azurerm_cdn_frontdoor_profile.door.id
  host_name                = "${each.key}.example.net"
  tls {}
}

resource "azurerm_cdn_frontdoor_origin" "app" {
  name                           = "east"
  cdn_frontdoor_origin_group_id  = azurerm_cdn_frontdoor_origin_group.app.id
  host_name                      = "app.example.org"
  certificate_name_check_enabled = true
  enabled                        = true
}

resource "azurerm_cdn_frontdoor_rule_set" "headers" {
  count                    = var.step == 0 ? 1 : 0
  name                     = "headers"
  cdn_frontdoor_profile_id = azurerm_cdn_frontdoor_profile.door.id
}

resource "azurerm_cdn_frontdoor_rule" "header" {
  for_each                  = var.step == 0 ? { first = 1 } : {}
  name                      = each.key
  order                     = each.value
  cdn_frontdoor_rule_set_id = azurerm_cdn_frontdoor_rule_set.headers[0].id
  actions {
    response_header_action {
      header_action = "Overwrite"
      header_name   = "X-${each.key}"
      value         = "1"
    }
  }
  depends_on = [azurerm_cdn_frontdoor_origin.app]
}

resource "azurerm_cdn_frontdoor_route" "all" {
  name                            = "all"
  cdn_frontdoor_endpoint_id       = azurerm_cdn_frontdoor_endpoint.web.id
  cdn_frontdoor_origin_group_id   = azurerm_cdn_frontdoor_origin_group.app.id
  cdn_frontdoor_origin_ids        = [azurerm_cdn_frontdoor_origin.app.id]
  cdn_frontdoor_custom_domain_ids = [azurerm_cdn_frontdoor_custom_domain.host["www"].id]
  cdn_frontdoor_rule_set_ids      = azurerm_cdn_frontdoor_rule_set.headers[*].id
  link_to_default_domain          = false
  patterns_to_match               = ["/*"]
  supported_protocols             = ["Http", "Https"]
  lifecycle { replace_triggered_by = [terraform_data.step] }
}

resource "terraform_data" "step" {
  input = var.step
}
