resource "azurerm_cdn_frontdoor_custom_domain" "host" {
  for_each                 = toset([for i in range({{.Size}}) : "d${i}"])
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

resource "azurerm_cdn_frontdoor_rule_set" "moves" {
  name                     = "moves"
  cdn_frontdoor_profile_id = azurerm_cdn_frontdoor_profile.door.id
}

resource "azurerm_cdn_frontdoor_rule" "old" {
  name                      = "old"
  order                     = 1
  cdn_frontdoor_rule_set_id = azurerm_cdn_frontdoor_rule_set.moves.id
  conditions {
    url_path_condition {
      operator     = "Equal"
      match_values = ["old${var.step}"]
    }
  }
  actions {
    url_redirect_action {
      redirect_type        = "Found"
      destination_hostname = ""
      destination_path     = "/new"
    }
  }
  depends_on = [azurerm_cdn_frontdoor_origin.app]
}

resource "azurerm_cdn_frontdoor_route" "site" {
  for_each                        = azurerm_cdn_frontdoor_custom_domain.host
  name                            = "r${trimprefix(each.key, "d")}"
  cdn_frontdoor_endpoint_id       = azurerm_cdn_frontdoor_endpoint.web.id
  cdn_frontdoor_origin_group_id   = azurerm_cdn_frontdoor_origin_group.app.id
  cdn_frontdoor_origin_ids        = [azurerm_cdn_frontdoor_origin.app.id]
  cdn_frontdoor_custom_domain_ids = [each.value.id]
  cdn_frontdoor_rule_set_ids      = [azurerm_cdn_frontdoor_rule_set.moves.id]
  link_to_default_domain          = false
  patterns_to_match               = ["/*"]
  supported_protocols             = ["Http", "Https"]
  depends_on                      = [azurerm_cdn_frontdoor_rule.old]
}
